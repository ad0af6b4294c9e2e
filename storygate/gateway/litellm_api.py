"""The one door to litellm. Importing this module takes seconds, so only a call that is needed does it."""

import contextlib
import functools
import gc
import logging
import os
import re
import time
import warnings
from typing import Any

from storygate.errors import StorygateError
from storygate.gateway.messages import CallFailed, Facts, Message, Reply, Schema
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
    if model.api_key_env:
        if key := os.environ.get(model.api_key_env, "").strip():
            return key
        missing = [model.api_key_env]
    else:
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
    raise StorygateError(
        f"{model.model} needs a key, and {' or '.join(missing)} is not set. "
        "Export it, or on GitHub pass the secret in the step's `env`."
    )


@functools.cache
def facts(name: str) -> Facts:
    bare, provider = _split(name, None)
    known = litellm.model_cost.get(f"{provider}/{bare}") or litellm.model_cost.get(bare) or {}
    read, write = known.get("input_cost_per_token"), known.get("output_cost_per_token")
    pinned = [other for other in litellm.model_cost if other != bare and _DATED.sub("", other) == bare]
    price = None if read is None or write is None else Price(input=read * 1e6, output=write * 1e6)
    return Facts(price, known.get("deprecation_date"), max(pinned, default=None))


async def complete(
    model: Model, key: str | None, messages: list[Message], schema: Schema | None, timeout: float
) -> Reply:
    """One request, never retried here."""
    request: dict[str, Any] = {"timeout": timeout, **model.params}
    if schema:
        shape = {"name": "verdict", "schema": schema, "strict": True}
        request.setdefault("response_format", {"type": "json_schema", "json_schema": shape})
    started = time.monotonic()
    try:
        response = await litellm.acompletion(
            model=model.model,
            messages=[dict(message) for message in messages],
            api_base=model.api_base,
            api_key=key,
            num_retries=0,
            max_retries=0,
            **request,
        )
        choice, usage = response.choices[0], response.usage
    except Exception as error:
        raise _failure(error, key) from None
    message = choice.message
    refusal = getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get("refusal")
    if choice.finish_reason in ("content_filter", "refusal"):
        refusal = refusal or message.content or "the provider's content filter stopped it"
    calls = [f"{call.function.name}({call.function.arguments})" for call in message.tool_calls or []]
    return Reply(
        text=message.content or "\n".join(calls),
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
    errors = litellm.exceptions
    about_input = isinstance(error, errors.ContentPolicyViolationError | errors.ContextWindowExceededError)
    return CallFailed(" ".join(message.split())[:500], int(getattr(error, "status_code", 500)), wait, about_input)


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]
