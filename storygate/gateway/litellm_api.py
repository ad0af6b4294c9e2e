"""All use of litellm. Importing this module takes seconds, so only a call that is needed does it."""

import contextlib
import copy
import functools
import gc
import logging
import os
import re
import time
import warnings
from typing import Any

from storygate.errors import StorygateError
from storygate.gateway import names
from storygate.gateway.messages import CallFailed, Facts, Reply, Request, ToolCall
from storygate.redaction import redact_message
from storygate.suite.config import Model, Price

# No price-list download, no tokenizer download, and no .env file from the repository.
os.environ.update(
    LITELLM_OFFLINE_MODE="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_MODE="PRODUCTION",
)
gc.disable()  # the import makes a million objects that all stay
import litellm  # noqa: E402

gc.freeze()
gc.enable()
litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module="litellm|pydantic")

_NO_KEY = "none"  # a self-hosted server needs no key, but the client library wants one
_DATED = re.compile(r"-\d{4}-?\d\d-?\d\d$")


def _split(name: str, api_base: str | None) -> tuple[str, str]:
    try:
        bare, provider, *_ = litellm.get_llm_provider(name, api_base=api_base)
    except Exception:
        raise StorygateError(f"No provider is known for {name}. Name it first, as in openai/{name}.") from None
    return bare, provider


def api_key(model: Model) -> str | None:
    """The key to send, or None for the one that litellm finds. A missing key is an error."""
    _, provider = _split(model.model, model.api_base)
    if key := names.named_key(model):
        return key
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        # An unset secret arrives as an empty variable, and a pasted one often ends in a newline.
        if key := os.environ.pop(name).strip():
            os.environ[name] = key
    needed = litellm.validate_environment(model.model)["missing_keys"]
    missing = [name for name in needed if name.endswith("_API_KEY")]
    if not missing or (provider == "azure" and {"AZURE_AD_TOKEN", "AZURE_CLIENT_ID"} & os.environ.keys()):
        return None
    if provider == "openai" and model.api_base:
        return _NO_KEY
    raise names.missing_key(model, missing)


def _listed_name(name: str) -> str:
    """The catalogue has some models under their host's prefix, and some without."""
    return name if name in litellm.model_cost else name.partition("/")[2] or name


@functools.cache
def facts(name: str) -> Facts:
    listed = _listed_name(name)
    known = litellm.model_cost.get(listed) or {}
    read, write = known.get("input_cost_per_token"), known.get("output_cost_per_token")
    pinned = [other for other in litellm.model_cost if other != listed and _DATED.sub("", other) == listed]
    price = None if read is None or write is None else Price(input=read * 1e6, output=write * 1e6)
    return Facts(price, known.get("deprecation_date"), max(pinned, default=None))


def listed_cost(name: str, reply: Reply) -> float | None:
    """By the catalogue, which also knows the rates for cached tokens and long contexts."""
    if facts(name).price is None:
        return None
    listed = _listed_name(name)
    with contextlib.suppress(Exception):  # it raises a plain Exception for what it can't price
        costs = litellm.cost_per_token(
            model=listed,
            custom_llm_provider=litellm.model_cost[listed].get("litellm_provider"),
            prompt_tokens=reply.input_tokens,
            completion_tokens=reply.output_tokens,
            cache_read_input_tokens=reply.cached_tokens,
            cache_creation_input_tokens=reply.cache_write_tokens,
        )
        return float(sum(costs)) or None
    return None


async def complete(request: Request, key: str | None, timeout: float) -> Reply:
    """One request, never retried here."""
    model, schema = request.model, request.schema
    options: dict[str, Any] = {"timeout": timeout, **copy.deepcopy(model.params)}  # litellm edits what it is given
    if schema:
        shape = {"name": "verdict", "schema": schema, "strict": True}
        options.setdefault("response_format", {"type": "json_schema", "json_schema": shape})
    started = time.monotonic()
    try:
        response = await litellm.acompletion(
            model=model.model,
            messages=copy.deepcopy(request.messages),
            api_base=model.api_base,
            api_key=key,
            num_retries=0,
            max_retries=0,
            **options,
        )
        choice, usage = response.choices[0], response.usage
    except Exception as error:
        raise _failure(error, key) from None
    message = choice.message
    refusal = getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get("refusal")
    if choice.finish_reason in ("content_filter", "refusal"):
        refusal = refusal or message.content or "the provider's content filter stopped it"
    calls = message.tool_calls or []
    return Reply(
        text=message.content or "",
        tool_calls=[ToolCall.parsed(call.function.name, call.function.arguments, call.id) for call in calls],
        reasoning=getattr(message, "reasoning_content", None) or "",
        version=response.model or model.model,
        input_tokens=usage.prompt_tokens or 0,
        output_tokens=usage.completion_tokens or 0,
        cut_off=choice.finish_reason == "length",
        refusal=refusal,
        cost=response._hidden_params.get("response_cost") or None,
        seconds=time.monotonic() - started,
    )


def _failure(error: Exception, key: str | None) -> CallFailed:
    told = str(error).replace(key, "[redacted]") if key and key != _NO_KEY else str(error)  # however short the key
    message = re.sub(r"litellm\.\w+: ", "", redact_message(told).partition("Traceback (most")[0])
    wait = None
    with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
        wait = float(error.litellm_response_headers["retry-after"])  # type: ignore[attr-defined]
    details = f"{type(error).__name__} {getattr(error, 'body', '')} {message}"
    return CallFailed(" ".join(message.split())[:500], int(getattr(error, "status_code", 500)), wait, details)


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]
