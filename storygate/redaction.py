"""Keeps keys out of everything that is stored, printed or posted."""

import os
import re

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s:@]{1,200}:[^/\s@]{1,200}(?=@)")
# Shorter values are placeholders or settings, and hiding them would garble ordinary words.
_SHORTEST_SECRET = 12
_secrets: set[str] = set()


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


def redact(text: str) -> str:
    """Text that is safe to keep: no known secret, and no lone surrogate to break an encoder."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    return text.encode(errors="replace").decode()


def redact_message(text: str) -> str:
    """For errors, which may also quote an endpoint's address."""
    return _URL_PASSWORD.sub("[redacted]", redact(text))
