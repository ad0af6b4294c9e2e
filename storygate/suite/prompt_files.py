"""What kind of file a prompt is: plain text, a list of messages, or another loader's format."""

import contextlib
import re
from typing import Any

from storygate.errors import StorygateError
from storygate.suite.records import parse_json
from storygate.suite.yaml import parse_yaml

# A message, or a text such as "{{ history }}" that stands for a case's earlier turns.
Entry = dict[str, Any] | str

_ROLES = {role: role for role in ("system", "developer", "user", "assistant", "tool", "function")} | {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
}
_DATA_FILE = re.compile(r"\.(json|ya?ml)(\.j2|\.jinja2?)?$", re.IGNORECASE)
_ROLE_KEY = re.compile(r"""(^|[{,])[ \t-]*["']?role["']?[ \t]*:""", re.MULTILINE)
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:[ \t]*(?:#.*)?\n)*[\w.-]+ ?[:=](?:.*\n)+?\1[ \t]*$", re.MULTILINE)
_LANGCHAIN_KEYS = {"_type", "lc", "input_variables"}
_LOADER_KEYS = {"messages", "template", "prompt_template", "template_format"}


def read_messages(path: str, text: str) -> list[Entry] | None:
    """The file's messages, or None when it is plain text. A format that another loader reads is refused."""
    if re.search(r"\.prompt\.ya?ml$", path, re.IGNORECASE):
        raise _for_another_loader(path, "is a .prompt.yml file")
    data = _data(path, text)
    if isinstance(data, dict):
        if data.keys() & _LANGCHAIN_KEYS:
            raise _for_another_loader(path, "is a saved LangChain prompt")
        if list(data) == ["messages"]:
            data = data["messages"]
        elif keys := sorted(data.keys() & _LOADER_KEYS):
            raise _for_another_loader(path, f"holds settings round its `{keys[0]}`")
    if isinstance(data, list) and any(map(_as_message, data)):
        return [_entry(f"{path}, message {number}", item) for number, item in enumerate(data, 1)]
    if _FRONT_MATTER.match(text.lstrip()):
        raise _for_another_loader(path, "starts with front matter")
    return None


def is_data_file(path: str) -> bool:
    return bool(_DATA_FILE.search(path))


def _for_another_loader(path: str, reason: str) -> StorygateError:
    return StorygateError(
        f"{path} {reason}, so sending it as text would test a prompt that the app never sends. "
        "Use `generate: {app: file:function}`, and the app's own loader reads it."
    )


def _data(path: str, text: str) -> Any:
    """The file as JSON or YAML, when it is one."""
    if not (suffix := _DATA_FILE.search(path)):
        with contextlib.suppress(StorygateError):
            data = parse_json(path, text)
            return data if isinstance(data, list) else None
        return None
    try:
        return parse_json(path, text) if suffix[1].lower() == "json" else parse_yaml(path, text).value
    except StorygateError as error:
        if _ROLE_KEY.search(text) and "content" in text:
            raise StorygateError(
                f"{error} A file of messages is read before it is filled, so keep each tag inside a quoted text. "
                'For earlier turns, add the entry "{{ history }}".'
            ) from None
        return None


def _as_message(item: Any) -> dict[str, Any] | None:
    """`{role, content}`, from that or from the short forms `[role, content]` and `{user: content}`."""
    if isinstance(item, dict) and "role" in item:
        role = str(item["role"]).lower()
        if role in _ROLES or "content" in item:
            return item | {"role": _ROLES.get(role, item["role"])}
        return None
    pair = next(iter(item.items())) if isinstance(item, dict) and len(item) == 1 else item
    if isinstance(pair, list | tuple) and len(pair) == 2 and (role := str(pair[0])) in (*_ROLES, "placeholder"):
        return {"role": _ROLES.get(role, role), "content": pair[1]}
    return None


def _entry(place: str, item: Any) -> Entry:
    message = _as_message(item)
    if message and message["role"] == "placeholder":
        item = message.get("content")
    return item if isinstance(item, str) else checked_message(place, item)


def checked_message(place: str, item: Any) -> dict[str, Any]:
    message = _as_message(item)
    if message is None or not (message.get("tool_calls") or isinstance(message.get("content"), str | list)):
        raise StorygateError(
            f"{place} needs a `role`, and a `content` that is text or a list of parts. "
            "In YAML, put quotes round a text that starts with a brace or reads as a number."
        )
    if message["role"] not in _ROLES and "{" not in str(message["role"]):
        raise StorygateError(f"{place} has the role `{message['role']}`. Use system, user, assistant or tool.")
    return message


def are_turns(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_as_message, value))
