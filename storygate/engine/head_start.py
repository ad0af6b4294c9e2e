"""Begins to get litellm while the app is still starting, when a model call is all but sure to follow.

A wrong guess costs processor time and nothing else: the run doesn't wait for work that it has no use for.
"""

from collections.abc import Mapping

from storygate.gateway.gateway import Gateway
from storygate.gateway.loading import install_litellm
from storygate.hashing import digest
from storygate.result import SideName
from storygate.suite.text import beside
from storygate.targets.files import named_by_code
from storygate.targets.target import Source


def take_a_head_start(sources: Mapping[SideName, Source], gateway: Gateway) -> None:
    settings = sources["head"].settings
    if settings.is_template or not _is_a_new_edit(sources, gateway):  # a template has no process to wait for
        return
    if settings.model:
        gateway.caller.expect_calls()
    else:  # the app's own requests need only litellm's prices, and the judge's import hides behind those requests
        install_litellm()


def _is_a_new_edit(sources: Mapping[SideName, Source], gateway: Gateway) -> bool:
    """Whether the generator's own file, or one that it names, is edited in a way that no earlier run has met."""
    base, head = sources.get("base"), sources["head"]
    if not head.settings.entry:
        return False
    entry = beside(head.folder, head.settings.entry)
    paths = sorted({entry, *named_by_code(head.snapshot, head.folder, [entry])})
    contents = [head.snapshot.blobs.get(path) for path in paths]
    if base and contents == [base.snapshot.blobs.get(path) for path in paths]:
        return False
    is_new = not gateway.has_note(edit := digest(paths, contents))
    gateway.add_note(edit)
    return is_new
