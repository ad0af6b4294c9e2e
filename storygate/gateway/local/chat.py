"""OpenAI's chat messages as the plain roles and texts that every chat template takes."""

from typing import Any

from storygate.errors import StorygateError
from storygate.gateway.messages import Message

Turn = dict[str, str]  # a role and its content


def plain_turn(message: Message) -> Turn:
    """Earlier tool calls and results become text, since many templates would drop them without a word."""
    role, text = message.get("role"), _text(message.get("content"))
    match role:
        case "system" | "developer":
            return {"role": "system", "content": text}
        case "tool" | "function":
            return {"role": "user", "content": f"Tool result: {text}"}
        case "assistant":
            lines = [text or _text(message.get("refusal")), *_calls(message)]
            return {"role": role, "content": "\n".join(line for line in lines if line)}
        case str():
            return {"role": role, "content": text}
    raise StorygateError("A message for a local model has no `role`. Give it one, such as user.")


def _text(content: object) -> str:
    match content:
        case None:
            return ""
        case str():
            return content
        case list():
            return "\n".join(_text(part) for part in content)
        case {"text": str(text)} | {"refusal": str(text)}:
            return text
        case {"type": str(kind)}:
            raise StorygateError(f"A local model reads text alone, and a message holds `{kind}`. Use a hosted model.")
    raise StorygateError(f"A local model reads text alone, and a message holds {content!r:.80}. Send it as text.")


def _calls(message: Any) -> list[str]:
    try:
        functions = [call["function"] for call in message.get("tool_calls") or []]
        if message.get("function_call"):
            functions.append(message["function_call"])
        return [f"Tool call: {function['name']}({function.get('arguments', '')})" for function in functions]
    except (KeyError, TypeError):
        raise StorygateError("A local model reads a tool call only as a `function` with a `name`.") from None
