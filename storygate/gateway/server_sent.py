"""Server-sent events, in which providers and apps both stream."""

import re
from collections.abc import Iterator

_FIELD = re.compile(r"^(data|event): ?([^\r\n]*)", re.MULTILINE)


def server_sent_events(body: str) -> Iterator[tuple[str, str]]:
    """The kind and the data of each. Those with no data are left out, and so is OpenAI's mark for the end."""
    for frame in re.split(r"\r?\n\r?\n", body):
        fields = _FIELD.findall(frame)
        kind = next((value for name, value in fields if name == "event"), "message")
        data = "\n".join(value for name, value in fields if name == "data")
        if data and data != "[DONE]":
            yield kind, data
