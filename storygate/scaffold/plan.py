"""The files that init writes. Nothing here touches the disk."""

import io
import itertools
import json
import os
import posixpath
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

from ruamel.yaml import YAML

from storygate.scaffold.adapters import adapter
from storygate.scaffold.candidate import Candidate, Use
from storygate.scaffold.cases import starter_cases
from storygate.suite.config import DEFAULT_CONFIG

WORKFLOW = ".github/workflows/storygate.yml"
SCHEDULE = ".github/workflows/storygate-schedule.yml"
_STARTER = "Answer the request below clearly and briefly.\n\n{{ input }}\n"
_INPUT: list[Use] = [("input",)]


@dataclass(frozen=True)
class Plan:
    files: dict[str, str]  # from the config's folder
    prompt: str  # the file to edit to see a verdict
    cases: str


def plan_suite(folder: Path, found: Candidate | None, others: list[Candidate], generator: str, judge: str) -> Plan:
    files: dict[str, str] = {}

    def add(stem: str, ending: str, text: str) -> str:
        names = (f"evals/{stem}{f'_{number}' if number > 1 else ''}{ending}" for number in itertools.count(1))
        name = next(name for name in names if not os.path.lexists(folder / name))
        files[name] = text
        return name

    found = found or Candidate("template", add("prompt", ".md", _STARTER), _INPUT)
    keys, uses = {"prompt": found.reference}, found.uses
    if found.kind == "template" and (not uses or (_is_system(found) and not _partner(found, others))):
        keys, uses = {"system": found.path, "prompt": add("user", ".md", "{{ input }}\n")}, uses + _INPUT
    elif found.kind == "template" and (partner := _partner(found, others)):
        system, user = (found, partner) if _is_system(found) else (partner, found)
        keys, uses = {"system": system.path, "prompt": user.path}, user.uses + system.uses
    elif found.kind in ("format", "constant") or found.call:
        keys, uses = {"prompt": f"{add('storygate_prompt', *adapter(found, folder))}:build"}, uses or _INPUT
    cases = add("cases", ".yml", _cases_text(uses or _INPUT))
    files[DEFAULT_CONFIG] = Template(_shipped("config.yml")).substitute(
        cases=cases,
        generator=_scalar(generator),
        judge=_scalar(judge),
        prompt="\n".join(f"  {key}: {_scalar(value)}" for key, value in keys.items()),
    )
    return Plan(files, found.path, cases)


def workflow(config: str, keys: list[str]) -> str:
    """The shipped workflow, for a config at this path from the root, with these secrets."""
    text = _shipped("workflow.yml")
    if keys:
        secrets = "".join(f"\\g<1>{key}: ${{{{ secrets.{key} }}}}\n" for key in keys)
        text = re.sub(r"(?m)(?:^( +)\w+_API_KEY: .*\n)+", secrets, text)
    if config != DEFAULT_CONFIG:
        text = re.sub(r"(?m)^( +)(?=pr: \$)", lambda line: f"{line[1]}config: {_scalar(config)}\n{line[1]}", text)
    return text


def schedule() -> str:
    """The scheduled workflow. It calls the other, so it needs no config and no keys of its own."""
    return _shipped("workflow-schedule.yml")


def _is_system(template: Candidate) -> bool:
    return "system" in posixpath.basename(template.path).lower()


def _partner(template: Candidate, others: list[Candidate]) -> Candidate | None:
    """The other half of a system and user pair in one folder."""
    pairs = (
        other
        for other in others
        if other.kind == "template"
        and posixpath.dirname(other.path) == posixpath.dirname(template.path)
        and _is_system(other) != _is_system(template)
        and (other.uses or _is_system(other))
    )
    return next(pairs, None)


def _cases_text(uses: list[Use]) -> str:
    text = io.StringIO()
    yaml = YAML()
    yaml.width = 120
    yaml.dump(starter_cases(uses), text)
    return f"# Placeholders. Replace them with eight or more real inputs, the awkward ones too.\n{text.getvalue()}"


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"\w[\w./:@-]*\w", text) else json.dumps(text)


def _shipped(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
