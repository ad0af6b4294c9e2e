"""Makes a request of what an app sent, when that is a model call to a configured endpoint."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from storygate.errors import StorygateError
from storygate.gateway import names
from storygate.gateway.dialects import DIALECTS
from storygate.gateway.dialects.dialect import Dialect, Json
from storygate.gateway.messages import Forwarded, Message, Request
from storygate.gateway.recorder.endpoints import DUMMY_KEY, Endpoint
from storygate.suite.config import Generate, Model

# What SDKs put before a route: versions, and the segments of Groq's, Gemini's and Azure's OpenAI-like addresses.
_BEFORE_A_ROUTE = r"(?:/(?:api|openai|v\d\w*|deployments/(?P<deployment>\w[\w.-]*)))*"
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_OWN_HEADERS = re.compile(r"host|connection|keep-alive|te|upgrade|expect|cookie|proxy-.*|.*-(length|encoding)")
# litellm reads its own settings from among the parameters, so a swapped request keeps only those meant for a model.
_FOR_A_MODEL = {
    *("temperature", "top_p", "max_tokens", "max_completion_tokens"),
    *("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call", "response_format"),
    *("stop", "seed", "frequency_penalty", "presence_penalty", "reasoning_effort", "verbosity"),
}


@dataclass(frozen=True, kw_only=True)
class Intake:
    request: Request
    dialect: Dialect
    body: Json
    streamed: bool


def read_request(
    *,
    settings: Generate,
    endpoint: Endpoint | None,
    method: str,
    path: str,
    query: Mapping[str, str],
    headers: Mapping[str, str],
    body: bytes,
) -> Intake:
    dialect, route = _route(method, path)
    if endpoint is None:
        raise StorygateError("The app called the recorder at an address that it was not given. Use the variable as is.")
    fields, messages = _parsed(dialect, body)
    streamed = bool(fields.get("stream") or route.get("streamed"))
    if (settings.app or settings.command) and settings.model and dialect.name != "embeddings":
        request = _swapped(settings.as_model(), dialect, fields)
        return Intake(request=request, dialect=dialect, body=fields, streamed=streamed)

    sent = {header.lower(): value for header, value in headers.items()}
    own_keys = {header: sent[header] for header in _KEY_HEADERS if DUMMY_KEY not in sent.get(header, DUMMY_KEY)}
    key_variable = endpoint.key_variable(app_has_a_key=bool(own_keys))
    name = route.get("model") or route.get("deployment") or fields.get("model")
    model = Model.model_construct(  # not validated, since it only describes the app's request
        model=f"{endpoint.provider}/{name}",
        params={field: value for field, value in fields.items() if field not in ("model", *dialect.conversation)},
        api_base=endpoint.address,
        api_key_env=key_variable,
        price=settings.price if settings.app or settings.command else None,
    )
    kept = {
        header: value
        for header, value in sent.items()
        if header not in _KEY_HEADERS and not _OWN_HEADERS.fullmatch(header)
    }
    parameters = urlencode([(parameter, value) for parameter, value in query.items() if parameter != "key"])
    forwarded = Forwarded(
        dialect=dialect.name,
        url=endpoint.url(path) + (f"?{parameters}" if parameters else ""),
        headers=kept if key_variable else kept | own_keys,
        key_header=next((header for header in reversed(_KEY_HEADERS) if header in sent), dialect.key_header),
        body=body,
    )
    request = Request(model=model, messages=messages, forwarded=forwarded)
    return Intake(request=request, dialect=dialect, body=fields, streamed=streamed)


def _route(method: str, path: str) -> tuple[Dialect, dict[str, str | None]]:
    for dialect in DIALECTS.values():
        if method == "POST" and (found := re.fullmatch(_BEFORE_A_ROUTE + dialect.route, path, re.ASCII)):
            return dialect, found.groupdict()
    raise StorygateError(
        f"The app called {method} {path[:200]}, which the recorder does not forward. It serves chat completions, "
        "Responses, embeddings, Messages and generateContent. Gate a function that needs no other route."
    )


def _parsed(dialect: Dialect, body: bytes) -> tuple[Json, list[Message]]:
    try:
        fields = json.loads(body)
        return dict(fields.items()), dialect.messages(fields)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise StorygateError(
            f"The app sent a request that is not in the provider's format ({error!r:.100}): {body[:200]!r}"
        ) from None


def _swapped(model: Model, dialect: Dialect, fields: Json) -> Request:
    """The app's request, for the model that `generate.model` or --gen-model names."""
    if dialect.name != "chat" or fields.get("n") not in (None, 1):
        raise StorygateError(
            f"{model.model} can stand in only for chat completions with one choice, and the app sent another kind of "
            f"request ({dialect.name}). Leave out `generate.model` and --gen-model to gate the app's own model."
        )
    given = {name: value for name, value in fields.items() if value is not None}
    params = {name: value for name, value in given.items() if name in _FOR_A_MODEL} | model.params
    if model.model.startswith(names.LOCAL):
        params = {name: value for name, value in params.items() if name not in ("reasoning_effort", "verbosity")}
    return Request(model=model.model_copy(update={"params": params}), messages=fields["messages"])
