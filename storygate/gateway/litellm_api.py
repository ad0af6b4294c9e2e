"""All use of litellm. Importing this module takes seconds, so only a call that is needed does it."""

import contextlib
import copy
import gc
import json
import logging
import os
import re
import socket
import time
import warnings
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any

from storygate.errors import StorygateError
from storygate.gateway import credentials, faults, names
from storygate.gateway.messages import FILTERED, CallFailed, Reply, Request, ToolCall
from storygate.redaction import hide, redact_message
from storygate.suite.config import Model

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
# litellm reports these as lost connections, which would be waited out. No wait brings a credential.
_CANNOT_SIGN_IN = {
    "ClientAuthenticationError",  # Azure's
    "DefaultCredentialsError",  # Google's
    "MalformedError",
    "OAuthError",
    "RefreshError",
    "NoCredentialsError",  # Amazon's
    "PartialCredentialsError",
    "ProfileNotFound",
}


def _provider(model: Model) -> str:
    name = model.model
    try:
        return str(litellm.get_llm_provider(name, api_base=model.api_base)[1])
    except Exception:
        raise StorygateError(f"No provider is known for {name}. Name it first, as in openai/{name}.") from None


def api_key(model: Model) -> str | None:
    """The key to send, or None for the way in that litellm finds. Having neither is an error."""
    provider = _provider(model)
    if provider == "azure" and not names.endpoint(model):
        raise StorygateError(f"{model.model} needs an address. Set AZURE_API_BASE, or give it an `api_base`.")
    if credentials.is_keyless(model, provider) and _takes_identities(model, provider):
        return None
    if key := names.named_key(model):
        return key
    if provider == "azure":
        missing = credentials.missing_for_azure()
    else:
        needed = litellm.validate_environment(model.model)["missing_keys"]
        missing = [name for name in needed if name.endswith("_API_KEY")]
    if not missing:
        return None
    if provider == "openai" and model.api_base:
        return _NO_KEY
    raise names.missing_key(model, missing)


def _takes_identities(model: Model, provider: str) -> bool:
    """litellm signs in to OpenAI at OpenAI's own address alone."""
    from litellm.llms.openai.workload_identity import resolve_openai_workload_identity_config

    return provider != "openai" or resolve_openai_workload_identity_config(None, model.api_base) is not None


async def signed_in(request: Request) -> Request:
    """An app's request with a token for the workload's identity, in place of a key. litellm keeps and renews it."""
    from litellm.llms.anthropic.wif import aget_anthropic_wif_token
    from litellm.llms.openai.workload_identity import get_workload_identity_bearer_token_for_api_base
    from litellm.types.llms.anthropic import ANTHROPIC_OAUTH_BETA_HEADER

    model, forwarded = request.model, request.forwarded
    assert forwarded is not None and model.api_base is not None
    headers = dict(forwarded.headers)
    try:
        if names.provider(model.model) == "openai":
            token = await get_workload_identity_bearer_token_for_api_base(model.api_base)
        else:
            token = await aget_anthropic_wif_token(None, model.api_base, model.model)
            betas = [headers.get("anthropic-beta"), ANTHROPIC_OAUTH_BETA_HEADER]
            headers["anthropic-beta"] = ",".join(filter(None, betas))
    except Exception as error:
        raise _failure(error, None) from None
    if not token:
        raise names.missing_key(model, [str(model.api_key_env)])
    hide(token)
    forwarded = replace(forwarded, headers=headers | {"authorization": f"Bearer {token}"})
    return replace(request, model=model.model_copy(update={"api_key_env": None}), forwarded=forwarded)


async def complete(request: Request, key: str | None, timeout: float) -> Reply:
    """One request, never retried here."""
    model, schema = request.model, request.schema
    options: dict[str, Any] = {"timeout": timeout, **copy.deepcopy(model.params)}  # litellm edits what it is given
    if schema:
        shape = {"name": "verdict", "schema": schema, "strict": True}
        options.setdefault("response_format", {"type": "json_schema", "json_schema": shape})
    if names.provider(model.model) == "azure" and not key and (token := credentials.azure_token()):
        options.setdefault("azure_ad_token", token)
    started = time.monotonic()
    try:
        async with _ollama_endings(model, options) as endings:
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
    faults.require_finished((getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason"))
    message = choice.message
    refusal = getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get("refusal")
    if choice.finish_reason in ("content_filter", "refusal"):
        refusal = refusal or message.content or FILTERED
    calls = message.tool_calls or []
    return Reply(
        text=message.content or "",
        tool_calls=[ToolCall.parsed(call.function.name, call.function.arguments, call.id) for call in calls],
        reasoning=getattr(message, "reasoning_content", None) or "",
        version=response.model or model.model,
        input_tokens=usage.prompt_tokens or 0,
        output_tokens=usage.completion_tokens or 0,
        cut_off="length" in (choice.finish_reason, *endings),
        refusal=refusal,
        cost=response._hidden_params.get("response_cost") or None,
        seconds=time.monotonic() - started,
    )


@contextlib.asynccontextmanager
async def _ollama_endings(model: Model, options: dict[str, Any]) -> AsyncIterator[list[object]]:
    """litellm calls every `ollama/` reply complete. This adds a client to `options` that notes what Ollama said."""
    endings: list[object] = []
    if names.provider(model.model) != "ollama":
        yield endings
        return
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    async def note(response: Any) -> None:
        if response.is_success:
            endings.append(json.loads(await response.aread()).get("done_reason"))

    options["client"] = client = AsyncHTTPHandler(event_hooks={"response": [note]})
    try:
        yield endings
    finally:
        await client.client.aclose()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _status(error: Exception) -> int:
    for cause in reversed(list(_causes(error))):
        if isinstance(cause, ConnectionError | TimeoutError | socket.gaierror):  # the sign-in service may be down
            break
        if type(cause).__name__ in _CANNOT_SIGN_IN and not getattr(cause, "retryable", False):
            return 401
        if isinstance(cause, ImportError):
            return 400
    return int(getattr(error, "status_code", 500))


def _failure(error: Exception, key: str | None) -> CallFailed:
    told = str(error).replace(key, "[redacted]") if key and key != _NO_KEY else str(error)  # however short the key
    message = re.sub(r"litellm\.\w+: ", "", redact_message(told).partition("Traceback (most")[0])
    wait = None
    with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
        wait = float(error.litellm_response_headers["retry-after"])  # type: ignore[attr-defined]
    details = f"{type(error).__name__} {getattr(error, 'body', '')} {message}"
    return CallFailed(" ".join(message.split())[:500], _status(error), wait, details)


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]
