"""The shapes that a prompt may take, and the parameters that may go with it."""

import json
from typing import cast

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.gateway.messages import Message

MAX_PROMPT_CHARACTERS = 10_000_000


def as_messages(prompt: JsonValue, source: str) -> list[Message]:
    if isinstance(prompt, str):
        prompt = {"user": prompt}
    if isinstance(prompt, dict) and "user" in prompt and prompt.keys() <= {"system", "user"}:
        parts = {"system": prompt.get("system") or None, "user": prompt["user"]}
        prompt = [{"role": role, "content": content} for role, content in parts.items() if content is not None]
    if not isinstance(prompt, list) or not all(isinstance(message, dict) and "role" in message for message in prompt):
        shown = json.dumps(prompt, ensure_ascii=False)[:120]
        raise StorygateError(f"{source} gave {shown}. A prompt is a string, {{system, user}} or a list of messages.")
    messages = cast(list[Message], prompt)
    contents = [str(message.get("content") or "") for message in messages]
    if not any(map(str.strip, contents)):
        raise StorygateError(f"{source} gave an empty prompt.")
    if sum(map(len, contents)) > MAX_PROMPT_CHARACTERS:
        raise StorygateError(f"{source} gave a prompt of over {MAX_PROMPT_CHARACTERS:,} characters, the limit.")
    return messages


def as_text(messages: list[Message]) -> str:
    """For people to read in a diff."""
    return "\n".join(f"[{message['role']}]\n{message.get('content')}" for message in messages)
