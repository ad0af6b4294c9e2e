"""A judging gets temperature 0 and structured output, where its model allows them."""

import re
from dataclasses import replace

from storygate.gateway import faults
from storygate.gateway.messages import CallFailed, Request

_ABOUT_SCHEMA = re.compile(r"response_format|schema|structured|output_format|tool|grammar", re.IGNORECASE)
# From version 3 on, Gemini takes a low temperature without complaint and may then loop.
_LOOPS_WHEN_COLD = re.compile(r"gemini-([3-9]|[a-z-]+-latest)", re.IGNORECASE)


def as_allowed(request: Request, refused: frozenset[str]) -> Request:
    if not request.schema:
        return request
    model = request.model
    if "temperature" not in refused and not _LOOPS_WHEN_COLD.search(model.model):
        model = model.model_copy(update={"params": {"temperature": 0} | model.params})
    return replace(request, model=model, schema=None if "schema" in refused else request.schema)


def refused_option(request: Request, failure: CallFailed, already: frozenset[str]) -> str | None:
    """The option to leave out, when the failure is about one that storygate added."""
    if not request.schema or failure.status not in (400, 422) or faults.is_about_input(failure):
        return None
    if "temperature" in failure.message and "temperature" not in already | request.model.params.keys():
        return "temperature"
    return "schema" if "schema" not in already and _ABOUT_SCHEMA.search(failure.message) else None
