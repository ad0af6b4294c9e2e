"""Keeps keys out of everything that is stored, printed or posted."""

import os
import re
from urllib.parse import unquote

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/\s:@]{1,200}:[^/\s@]{1,200}(?=@)")
# Shorter values are placeholders or settings, and hiding them would garble ordinary words.
_SHORTEST_SECRET = 12
_SHORTEST_CONCEALED = 6
_PLAIN_WORD = re.compile(r"[a-z]{1,11}|v\d+(alpha|beta)?\d?")
_ADDRESS_NAME = re.compile(r"_(BASE_URL|API_BASE|API_URL|ENDPOINT)$")
_secrets: set[str] = set()
_concealed: set[str] = set()


def hide(value: str) -> None:
    if len(value := value.strip()) >= _SHORTEST_SECRET:
        _secrets.add(value)


def hide_environment() -> None:
    """Hide every variable whose name marks it as a secret. Some of those only name a file."""
    for name, value in os.environ.items():
        if (
            _SECRET_NAME.search(name)
            and not name.startswith("GIT_CONFIG_KEY")
            and not name.endswith(("_PATH", "_FILE"))
        ):
            hide(value)
        if _ADDRESS_NAME.search(name) and not name.startswith("GITHUB_"):
            conceal_address(value)


def redact(text: str) -> str:
    """Text that is safe to keep: no known secret, and no lone surrogate to break an encoder."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    return text.encode(errors="replace").decode()


def conceal(value: str) -> None:
    """For a value that may be a secret, or an ordinary word. Graders still see it, and no reader does."""
    if len(value := value.strip()) >= _SHORTEST_CONCEALED:
        _concealed.add(value)


def conceal_address(address: str) -> None:
    """Gateways put tokens and account ids anywhere in an endpoint's address."""
    found = re.match(r"\w+://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)", address)
    user, host, path, query = found.groups("") if found else ("", "", "", "")
    values = [part.rpartition("=")[2] for part in re.split(r"[?&#]", query)]
    segments = [part for part in path.split("/") if not _PLAIN_WORD.fullmatch(part)]
    labels = [label for label in host.split(".")[:-2] if len(label) >= _SHORTEST_SECRET]
    for part in (*user.split(":"), *values, *segments, *labels):
        conceal(part)
        conceal(unquote(part))


def redact_message(text: str) -> str:
    """For all that a reader sees. It may also quote an endpoint's address, or a variable that the app was given."""
    text = redact(text)
    for value in sorted(_concealed, key=len, reverse=True):
        text = re.sub(re.escape(value), "[redacted]", text, flags=re.IGNORECASE)
    return _URL_PASSWORD.sub("://[redacted]", text)
