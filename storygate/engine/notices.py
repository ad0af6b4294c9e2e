"""The warnings of a run, in the reader's words."""

from collections.abc import Iterator

from storygate.engine.comparison import Comparison
from storygate.gateway import names
from storygate.gateway.gateway import Gateway
from storygate.plain_text import count, listed
from storygate.result import Notice, Result
from storygate.targets.files import watched
from storygate.targets.runtime.locks import lock_warning

NEW_VERSION = Notice(
    kind="new_version",
    message="The provider now serves another version of a model, so its earlier samples were dropped.",
)
ALL_WAITING = "Every axis or every case still waits for its lesson, so nothing can be graded."
_MOST_FILES_NAMED = 5


def why_skipped(comparison: Comparison) -> str:
    base, head = (survey.variant.source.snapshot for survey in comparison.surveys.values())
    if base.tree == head.tree:
        return (
            "No prompt changed. Base and head are the same commit, with no uncommitted edit. "
            "To check a commit that is already on the default branch, name an earlier one, as in `--base HEAD~1`."
        )
    return " ".join(filter(None, ["No prompt changed.", comparison.change.basis, _unreached_edits(comparison)]))


def about_reaching_nothing(comparison: Comparison) -> Notice:
    alike = "Every sample made the same requests and gave the same output at base and at head."
    return Notice(kind="unreached", message=f"{alike} {_unreached_edits(comparison)}".strip())


def _unreached_edits(comparison: Comparison) -> str:
    # Also those that no case had the code read, such as the prompt of a language that the cases lack.
    base, head = (survey.files.hashes(ran_whole=False) for survey in comparison.surveys.values())
    files = sorted(path for path in base.keys() & head.keys() if base[path] != head[path])
    if not files:
        return ""
    named = listed(files, _MOST_FILES_NAMED)
    return f"No case reaches the edit to {named}. If it changes a prompt, add a case that does."


def about_suite(comparison: Comparison) -> Iterator[Notice]:
    config, suites, writer = comparison.config, comparison.suites, comparison.surveys["head"].writer
    judged = comparison.panel.needs_judge or config.variety_pass
    if judged and config.judge and writer and names.maker(config.judge) == names.maker(writer):
        message = (
            f"The judge ({config.judge.model}) and the generator ({writer.model}) are of the same family, "
            "and judges favour their own. Choose a judge from another maker."
        )
        yield Notice(kind="same_family", message=message)
    if comparison.ruler_edited:
        if suites.established:
            message = (
                "This change edits the ruler (cases, axes, judge, gate or limits). Base's ruler graded both sides. "
                "The edited one was validated and tried once, and applies after the merge."
            )
        elif suites.base_problem:
            message = f"Base's config is not valid, so head's ruler graded both sides. {suites.base_problem}"
        else:
            message = f"Base has no {suites.path}, so head's ruler was used."
        yield Notice(kind="edited_ruler", message=message)
    if comparison.compares and not comparison.has_baseline:
        yield Notice(kind="no_baseline", message="Base has no generator, so head's scores have no baseline.")
    elif not comparison.ruler.gated or all(axis.advisory for axis in comparison.ruler.axes.values()):
        yield Notice(kind="nothing_gated", message="Every axis or case is advisory or not yet taught: none can block.")
    yield from about_files(comparison)


def about_files(comparison: Comparison) -> Iterator[Notice]:
    yield from comparison.suites.proposed.notices
    sources = [survey.variant.source for survey in comparison.surveys.values()]
    head = sources[-1]
    if comparison.has_baseline and (
        message := lock_warning(sources[0].snapshot, head.snapshot, head.folder, head.settings)
    ):
        yield Notice(kind="lock", message=message)
    for pattern in comparison.suites.proposed.config.watch:
        if not pattern.startswith("!") and not any(watched(side.snapshot, side.folder, [pattern]) for side in sources):
            yield Notice(kind="watch", message=f"The watch pattern {pattern} matches no file. Fix or remove it.")
    for file in sorted(comparison.ruler.lost_lesson_files):
        yield Notice(kind="taught_by", message=f"taught_by names {file}, which neither side has. Check the path.")


def about_models(gateway: Gateway) -> Iterator[Notice]:
    caller = gateway.caller
    if caller.unpriced and caller.budget.limits.max_cost is not None:
        message = (
            f"The cost of {' and '.join(sorted(caller.unpriced))} is unknown, so max_cost can't bind. "
            "It needs a `price`, and a provider that counts tokens."
        )
        yield Notice(kind="unknown_price", message=message)
    for name, facts in caller.facts.items():
        if facts.pinned or "latest" in name:
            message = f"{name} is an alias that floats: its scores can move by themselves."
            yield Notice(
                kind="floating_alias",
                message=f"{message} Pin a dated version{f', such as {facts.pinned}' if facts.pinned else ''}.",
            )
        if facts.retires:
            yield Notice(
                kind="retirement", message=f"{name} has a retirement date: {facts.retires}. Replace it by then."
            )
    if gateway.store.troubles:
        yield Notice(kind="store", message=" ".join(gateway.store.troubles))


def about_outputs(result: Result) -> Iterator[Notice]:
    for axis in result.axes:
        if axis.status == "ok" and axis.head == 1 and axis.base in (1, None):
            message = (
                f"Every output scores 1 on {axis.name}, so it can't fall and protects nothing. Check its settings."
            )
            yield Notice(kind="bottomed_out", message=message)
    if failures := result.failures:
        at_head = sum(failure.side == "head" for failure in failures)
        cases = ", ".join(list(dict.fromkeys(failure.case for failure in failures))[:5])
        message = (
            f"{count(len(failures), 'unscored output')} ({at_head} at head) had to be replaced, in {cases}. "
            f"The first time, {failures[0].reason.rstrip('.')}."
        )
        yield Notice(kind="unscored", message=message)
    if cut := [output for output in result.outputs if output.cut_off]:
        at_head = sum(output.side == "head" for output in cut)
        message = f"{count(len(cut), 'output')} ({at_head} at head) cut off at the token limit, and graded as written."
        yield Notice(kind="cut_off", message=message)
