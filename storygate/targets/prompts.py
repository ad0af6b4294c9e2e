"""The shapes that a prompt may take, and the parameters that may go with it."""

import json
from typing import cast

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.gateway import names
from storygate.gateway.messages import Message, Request
from storygate.suite.config import check_params
from storygate.targets.target import Source

MAX_PROMPT_CHARACTERS = 10_000_000


def as_request(
    prompt: JsonValue,
    source: Source,
    *,
    made_by: str,
    model: str | None = None,
    params: dict[str, JsonValue] | None = None,
) -> Request:
    """A mapping's other keys are parameters, such as `tools`. They and `params` go on top of the config's."""
    made_by, params = f"At {source.label}, {made_by}", dict(params or {})
    if isinstance(prompt, dict) and prompt.keys() & {"user", "messages"}:
        own = dict(prompt)
        system, turns = own.pop("system", None), own.pop("messages", None)
        if turns is None:
            turns = [{"role": "user", "content": own.pop("user", None)}]
        if isinstance(turns, list):
            prompt = [{"role": "system", "content": system}, *turns] if system else turns
        if (named := own.pop("model", None)) and not source.model_is_fixed:
            model = model or str(named)
        params = own | params
    try:
        check_params(params, source.untrusted)
    except ValueError as error:
        raise StorygateError(f"{made_by}: {error}.") from None
    usual = source.settings.as_model()
    chosen = names.swapped(usual, model or usual.model)
    params = (usual.params if chosen is usual else {}) | params
    return Request(model=chosen.model_copy(update={"params": params}), messages=_as_messages(prompt, made_by))


def _as_messages(prompt: JsonValue, source: str) -> list[Message]:
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    if not isinstance(prompt, list) or not all(isinstance(message, dict) and "role" in message for message in prompt):
        shown = json.dumps(prompt, ensure_ascii=False)[:120]
        raise StorygateError(
            f"{source} gave {shown}. "
            "A prompt is a string, {system, user}, a list of messages, or {messages, tools, ...}."
        )
    messages = cast(list[Message], prompt)
    contents = [str(message.get("content") or "") for message in messages]
    if not any(map(str.strip, contents)):
        raise StorygateError(f"{source} gave an empty prompt.")
    if sum(map(len, contents)) > MAX_PROMPT_CHARACTERS:
        raise StorygateError(f"{source} gave a prompt of over {MAX_PROMPT_CHARACTERS:,} characters, the limit.")
    return messages
