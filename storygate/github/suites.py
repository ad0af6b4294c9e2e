"""Which suites a step gates. Base has its say, so a change can't drop a suite by deleting it or editing the list."""

import contextlib
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.github.combined import is_taken
from storygate.github.inputs import config_list, is_pattern
from storygate.github.runner import annotate
from storygate.github.statuses import read_statuses
from storygate.github.step import Step
from storygate.suite.config import DEFAULT_CONFIG
from storygate.suite.text import read_text
from storygate.suite.yaml import parse_yaml

_WORKFLOWS = ".github/workflows"


def listed_configs(step: Step, *sides: Snapshot) -> list[str]:
    """The input `config`, as paths from the repository's root. A pattern stands for its matches on every side."""
    configs: list[str] = []
    for entry in step.inputs.configs:
        if not (found := [config for side in sides for config in _expanded(entry, side)]):
            raise StorygateError(f"The input `config` has the pattern {entry}, which matches no committed file.")
        configs += found
    return list(dict.fromkeys(configs))


def gated_configs(step: Step, base: Snapshot, head: Snapshot) -> list[str]:
    configs = list(dict.fromkeys([*listed_configs(step, base, head), *_missing_from_input(step, base, head)]))
    if len(configs) > 1 and any(config not in head.blobs for config in configs):
        old_paths = _old_paths(configs, base, head)  # a moved suite is gated once, at its new path
        configs = [config for config in configs if config not in old_paths]
    return configs


def shares_one_status(step: Step, *, sha: str, configs: list[str], base: Snapshot, head: Snapshot) -> bool:
    """Whether this step sets the combined status. It may speak only when no other step has a suite to speak for."""
    if len(configs) == 1 and not any(map(is_pattern, step.inputs.configs)):
        return False
    others = _gated_by(_workflows(base), base) - set(configs)
    # A step that no workflow shows, as in a composite action, gives itself away by its status.
    if DEFAULT_CONFIG in base.blobs and DEFAULT_CONFIG not in configs and is_taken(read_statuses(step.job, sha)):
        others.add(DEFAULT_CONFIG)
    if others:
        others -= _old_paths(configs, base, head)
    if others:
        annotate("notice", f"This step sets no combined status, since its input `config` leaves out {min(others)}.")
    return not others


def _old_paths(configs: list[str], base: Snapshot, head: Snapshot) -> set[str]:
    """Where base has those of these configs that the change moves."""
    return {old for new, old in base.renames(head).items() if new in configs}


def _missing_from_input(step: Step, base: Snapshot, head: Snapshot) -> list[str]:
    """A pull request's run has head's workflow, and a manual run has base's. The other one's suites count too."""
    workflow = f"{_WORKFLOWS}/{step.job.workflow}"
    if not step.job.workflow or base.blobs.get(workflow) == head.blobs.get(workflow):
        return []
    running, other = (base, head) if step.job.event == "workflow_dispatch" else (head, base)
    return sorted(_gated_by([workflow], other) - _gated_by(_workflows(running), running))


def _expanded(entry: str, side: Snapshot) -> list[str]:
    path = side.repository.relative(Path(entry))
    if not is_pattern(entry):
        return [path]
    import pathspec

    matches = pathspec.GitIgnoreSpec.from_lines([f"/{path}"]).match_files(side.blobs)
    return sorted(name for name in map(str, matches) if name.endswith((".yml", ".yaml")))


def _workflows(side: Snapshot) -> list[str]:
    return [path for path in side.blobs if posixpath.dirname(path) == _WORKFLOWS and path.endswith((".yml", ".yaml"))]


def _gated_by(workflows: Iterable[str], side: Snapshot) -> set[str]:
    """The committed configs that these workflows gate on a pull request, as far as they spell them out."""
    configs: set[str] = set()
    for workflow in workflows:
        for step in _gate_steps(workflow, side):
            written = str(_mapping(step.get("with")).get("config") or "")
            # An expression may stand for the usual config, whose status is the one at stake.
            for entry in [DEFAULT_CONFIG] if "${{" in written else config_list(written):
                with contextlib.suppress(StorygateError):  # a path outside the repository
                    configs.update(_expanded(entry, side))
    return configs & side.blobs.keys()


def _gate_steps(path: str, side: Snapshot) -> Iterator[dict[str, Any]]:
    if b"storygate" not in (side.read(path) or b"").lower():
        return
    try:
        workflow = _mapping(parse_yaml(path, read_text(side, path) or "").value)
    except StorygateError:  # GitHub can't run it either
        return
    if "pull_request" not in str(workflow.get("on")):
        return
    for job in _mapping(workflow.get("jobs")).values():
        steps = _mapping(job).get("steps")
        for step in map(_mapping, steps if isinstance(steps, list) else []):
            # A copy of the action can have any name, but the shipped workflow's step keeps its id.
            if "uses" in step and ("storygate" in str(step["uses"]).lower() or step.get("id") == "gate"):
                yield step


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
