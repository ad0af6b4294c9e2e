"""Speaks to the Actions runner: masks, annotations, the job summary and outputs."""

import contextlib
import os
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

from storygate.github.api import GitHubError
from storygate.redaction import redact_message

_annotations: list[tuple[str, str]] = []


def _command(name: str, value: str = "") -> None:
    escaped = value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{name}::{escaped}", flush=True)


def mask(secret: str) -> None:
    _command("add-mask", secret)


def annotate(level: str, message: str) -> None:
    """Shown on the run's page once the work is over."""
    if (level, message) not in _annotations:
        _annotations.append((level, message))


@contextlib.contextmanager
def commands_stopped() -> Iterator[None]:
    """Nothing that is printed meanwhile, by a model, an app or a comment, can command the runner."""
    # The runner reads two streams in no fixed order, so a line of stderr could land outside the guard.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    token = secrets.token_hex(16)
    _command("stop-commands", token)
    try:
        yield
    finally:
        print(file=sys.stderr, flush=True)
        _command(token)
        for level, message in _annotations:
            _command(level, redact_message(message).replace("##[", "## [").replace("::", ": :")[:4000])


@contextlib.contextmanager
def best_effort(action: str, permission: str, level: str = "warning") -> Iterator[None]:
    """For requests whose failure must not change the verdict."""
    try:
        yield
    except GitHubError as error:
        denied = error.refused and error.status in (403, 404)
        advice = f" That takes `{permission}`, which a fork's run never has." if denied else ""
        annotate(level, f"storygate could not {action}. {str(error).rstrip('.')}.{advice}")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n\n")


def set_output(name: str, value: str) -> None:
    _append("GITHUB_OUTPUT", f"{name}={' '.join(value.splitlines())}\n")
