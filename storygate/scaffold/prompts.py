"""Chooses a prompt that storygate sends itself: a template file, or a function that builds one from a case."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from storygate.errors import StorygateError
from storygate.scaffold.calls.graph import CallGraph
from storygate.scaffold.choice import Choice
from storygate.scaffold.project import Project
from storygate.scaffold.proof import Unfit, prove
from storygate.scaffold.shape import Use, placeholder_cases, shape_of
from storygate.scaffold.template_uses import template_uses
from storygate.suite.config import split_function

_TEXT = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".tmpl", ".tpl")
_ABOUT_THE_REPOSITORY = re.compile(r"(readme|changelog|contributing|claude|agents|license|requirements)", re.IGNORECASE)
_INSTRUCTION = re.compile(r"You are (an?|the) |(Write|Tell|Summari[sz]e|Answer|Classify|Translate|Extract|Generate) ")
_USER_TURN = "{{ input }}\n"


def likely_templates(project: Project) -> list[str]:
    """The likeliest first. Among equals, a template reads more fields than the parts that it includes."""
    ranks = {}
    for path in project.paths:
        if not path.endswith(_TEXT) or _ABOUT_THE_REPOSITORY.match(posixpath.basename(path)):
            continue
        text, is_named = project.read(path).strip(), "prompt" in path.lower()
        if text and (is_named or _INSTRUCTION.match(text)):
            fields = len(set(template_uses(path, project.read)))
            if is_named or fields:
                ranks[path] = (fields > 0, is_named, not _is_system(path), fields)
    return sorted(ranks, key=lambda path: ranks[path], reverse=True)


def choose_prompt(project: Project, graph: CallGraph, reference: str, *, model: str, env: Sequence[str]) -> Choice:
    files: dict[str, str] = {}
    if split_function(reference):
        keys, uses = {"prompt": reference}, _builder_uses(graph, reference)
    else:
        keys = _with_partner(project, reference)
        uses = [use for path in keys.values() for use in template_uses(path, project.read)]
        if "prompt" not in keys:
            keys["prompt"] = project.free_path("evals/user.md")
            files[keys["prompt"]] = _USER_TURN
            uses.append(("input",))
    generate: dict[str, Any] = {"model": model} | keys | ({"env": list(env)} if env else {})
    shape = shape_of(uses, model=model.partition("/")[2])
    try:
        proof = prove(project.with_files(files), generate, placeholder_cases(shape)[0])
    except Unfit as problem:
        raise StorygateError(f"Nothing was written. {reference} {problem}") from None
    # The app's own calls aren't run, so an edit to one of them goes unseen.
    ungated = [site.described for site in graph.model_calls]
    return Choice(reference=reference, generate=generate, shape=shape, proof=proof, ungated=ungated, files=files)


def _builder_uses(graph: CallGraph, reference: str) -> list[Use]:
    function = graph.find(reference)
    if len(function.given) != 1:
        raise StorygateError(
            f"{reference} can't be given to --prompt: a builder takes one argument, the case. "
            "Name the function that calls the model with --app instead."
        )
    return [use[1:] for use in graph.uses_of(function)]


def _with_partner(project: Project, path: str) -> dict[str, str]:
    """The template under its key in the config, with the other half of a system and user pair in its folder."""
    if not project.read(path).strip():
        raise StorygateError(f"No prompt was found at {path}. Check the path, and that git doesn't ignore it.")
    beside_it = [other for other in likely_templates(project) if posixpath.dirname(other) == posixpath.dirname(path)]
    if not _is_system(path) and template_uses(path, project.read):
        systems = [other for other in beside_it if _is_system(other)]
        return {"system": systems[0], "prompt": path} if len(systems) == 1 else {"prompt": path}
    users = [other for other in beside_it if not _is_system(other) and template_uses(other, project.read)]
    return {"system": path, "prompt": users[0]} if _is_system(path) and len(users) == 1 else {"system": path}


def _is_system(path: str) -> bool:
    return "system" in posixpath.basename(path).lower()
