"""Reads the BEGIN and END lines that the graders put around each text that a judge is shown."""

import re

_FENCED = re.compile(r"^BEGIN ([^\n]+) ([0-9a-f]{12})\n(.*?)\nEND \1 \2$", re.MULTILINE | re.DOTALL)
SHORT_CODE = "§"


def fenced_texts(message: str) -> list[str]:
    return [text for _, _, text in _FENCED.findall(message)]


def with_short_codes(message: str) -> str:
    """A hash takes a token for nearly every digit. Any code that no text holds closes a fence as surely."""
    if SHORT_CODE in message:
        return message
    return _FENCED.sub(rf"BEGIN \1 {SHORT_CODE}\n\3\nEND \1 {SHORT_CODE}", message)
