"""Asks a model for cases and axes that fit the captured request."""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator

from storygate.errors import SampleFailed, StorygateError
from storygate.gateway.messages import Schema
from storygate.graders.judge import DATA_NOTICE, Judge, Sitting, fenced, object_schema
from storygate.graders.replies import Unreadable
from storygate.plain_text import clip
from storygate.result import VARIETY
from storygate.scaffold.choice import Choice
from storygate.scaffold.project import Project
from storygate.scaffold.proof import cases_that_run, empty_gateway
from storygate.scaffold.shape import FLAG, NUMBER, Fixed, Shape, placeholder_cases
from storygate.suite.config import Limits, Model
from storygate.suite.placeholders import PLACEHOLDER
from storygate.suite.values import leaves
from storygate.targets.transcript import whole_request

CASES, FEWEST_CASES, MOST_AXES = 12, 4, 4
_LONGEST_REQUESTS = 60_000
_LIMITS = Limits(max_cost=1, max_calls=6, retry_timeout=15)
_INSTRUCTIONS = f"""You draft a regression suite for an app that calls a language model. {DATA_NOTICE}
You get one placeholder case, and the requests that the app made for it.

Write {CASES} cases with the same fields, as the app's real users would fill them. Make them differ in subject, length \
and tone. Most are ordinary. The rest are awkward: vague, off the subject, or tempting the model to break one of the \
prompt's rules. Every rule of the prompt should matter in some case. A case is complete in itself: it points to no \
file and no address. Give each a short name.

Write two to {MOST_AXES} axes. Each measures one thing that this prompt asks for and that a careless edit could lose, \
and no two overlap. Its rubric says what a 1, a 3 and a 5 look like. The grader sees the case and the output, but \
never the prompt, so a rubric states the rule in full, and says to give 5 where the rule doesn't apply.

Reply with one JSON object of this schema and nothing else:"""


@dataclass(frozen=True, kw_only=True)
class Draft:
    model: str
    cases: list[dict[str, Any]]
    rubrics: dict[str, str]


def draft_suite(project: Project, choice: Choice, model: str) -> Draft:
    """Only cases that the app takes as far as a request are kept."""
    try:
        draft = asyncio.run(_ask(choice, model))
    except SampleFailed as error:
        raise StorygateError(str(error).replace("the judge", "the model")) from None
    cases = cases_that_run(project.with_files(choice.files), choice.generate, draft.cases)
    if len(cases) < FEWEST_CASES:
        raise StorygateError(f"the app ran only {len(cases)} of the model's {len(draft.cases)} cases")
    return Draft(model=model, cases=cases, rubrics=draft.rubrics)


async def _ask(choice: Choice, model: str) -> Draft:
    schema = _draft_schema(choice.shape)
    requests = "\n\n".join(map(whole_request, choice.proof.requests))
    material = {
        "PLACEHOLDER CASE": json.dumps(placeholder_cases(choice.shape)[0], ensure_ascii=False),
        "REQUESTS": clip(requests, _LONGEST_REQUESTS),
    }
    async with empty_gateway(_LIMITS) as gateway:
        return await Judge(gateway, Model(model=model)).ask(
            system=f"{_INSTRUCTIONS}\n{json.dumps(schema)}",
            user="\n\n".join(fenced(label, text) for label, text in material.items()),
            schema=schema,
            read=lambda reply: read_draft(reply, shape=choice.shape, model=model),
            sitting=Sitting(mode="live"),
        )


def read_draft(reply: str, *, shape: dict[str, Shape], model: str) -> Draft:
    try:
        found = json.loads(reply[reply.find("{") : reply.rfind("}") + 1])
    except (ValueError, RecursionError):
        raise Unreadable("it is not JSON") from None
    if not Draft202012Validator(_draft_schema(shape)).is_valid(found):
        raise Unreadable("it doesn't have the fields that were asked for")
    cases: dict[str, dict[str, Any]] = {}
    for case in found["cases"][: 2 * CASES]:
        fields = _with_fixed_values(shape, case["fields"])
        if _is_plain_text(fields) and fields not in cases.values():
            cases[_free_name(case["name"], "-", taken=[*cases])] = fields
    rubrics: dict[str, str] = {}
    for axis in found["axes"][:MOST_AXES]:
        # Anything shorter could be taken for a file's path.
        if len(axis["rubric"].split()) >= 8 and _is_plain_text(axis["rubric"]):
            rubrics[_free_name(axis["name"], "_", taken=["all", VARIETY, *rubrics])] = axis["rubric"].strip()
    if len(cases) < FEWEST_CASES or not rubrics:
        raise Unreadable("it has too few usable cases or axes")
    return Draft(model=model, cases=[{"id": name} | fields for name, fields in cases.items()], rubrics=rubrics)


def _draft_schema(shape: dict[str, Shape]) -> Schema:
    text: Schema = {"type": "string"}
    case = object_schema({"name": text, "fields": _schema(shape)})
    axis = object_schema({"name": text, "rubric": text})
    return object_schema({"cases": {"type": "array", "items": case}, "axes": {"type": "array", "items": axis}})


def _schema(shape: Shape) -> Schema:
    """Without the fixed values, which are not the model's to choose."""
    if isinstance(shape, dict):
        return object_schema({name: _schema(inner) for name, inner in shape.items() if not isinstance(inner, Fixed)})
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0])}
    return {"type": "integer" if shape == NUMBER else "boolean" if shape == FLAG else "string"}


def _with_fixed_values(shape: Shape, value: Any) -> Any:
    match shape:
        case dict():
            return {name: _with_fixed_values(inner, value.get(name)) for name, inner in shape.items()}
        case list():
            return [_with_fixed_values(shape[0], item) for item in value]
        case Fixed(fixed):
            return fixed
    return value


def _is_plain_text(value: Any) -> bool:
    """`file://` would make the gate read a file of the model's choosing, and half a surrogate pair can't be saved."""
    texts = [leaf for _, leaf in leaves(value) if isinstance(leaf, str)]
    return not any(re.search(r"^\s*file://|[\ud800-\udfff]", text) or PLACEHOLDER.search(text) for text in texts)


def _free_name(text: str, separator: str, *, taken: list[str]) -> str:
    name = separator.join(re.findall(r"[a-z0-9]+", text.lower()))[:40].rstrip(separator) or "unnamed"
    while name in taken:
        name = f"{name}{separator}{len(taken) + 1}"
    return name
