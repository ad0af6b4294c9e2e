"""Reads `/storygate waive <axis> <reason>` out of a comment."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from storygate.errors import StorygateError
from storygate.github.state import MARKER_PREFIX
from storygate.plain_text import clip

REASON_LIMIT = 500
USAGE = "Write `/storygate waive <axis> <reason>` on a line of its own."
_MOST_COMMANDS = 50
_COMMAND = re.compile(r"^[ \t]*/storygate(?!\S)", re.IGNORECASE | re.MULTILINE)
_TARGET = re.compile(r"(?:(\w[\w.-]{0,63})/)?(\w[\w.-]{0,63})")


class WaiverRefused(StorygateError):
    """Its message goes back to the commenter as Markdown, so it quotes nothing but well-formed names."""


@dataclass(frozen=True)
class Command:
    suite: str | None  # None is every suite that the axis blocks
    axis: str
    reason: str


def find_commands(body: str) -> list[Command]:
    """A command starts a line of plain text. One that is quoted, listed, fenced or hidden is only talk."""
    if body.startswith(MARKER_PREFIX):  # our own, which a personal token makes an event of
        return []
    blocks = MarkdownIt().disable(["emphasis", "link", "image", "autolink", "entity", "escape"]).parse(body.strip())
    paragraphs = ["".join(map(_as_typed, block.children)) for block in blocks if block.children and block.level == 1]
    texts = [text for paragraph in paragraphs for text in _COMMAND.split(paragraph)[1:]]
    if len(texts) > _MOST_COMMANDS:
        raise WaiverRefused(f"One comment can hold at most {_MOST_COMMANDS} commands.")
    return [_command(text.split()) for text in texts]


def _as_typed(token: Token) -> str:
    """A line can't begin inside a code span or a tag."""
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    return token.markup + token.content.replace("\n", " ") + token.markup


def _command(words: list[str]) -> Command:
    if not words or words[0].lower() != "waive":
        raise WaiverRefused(f"The only command is `waive`. {USAGE}")
    if len(words) < 2 or not (target := _TARGET.fullmatch(words[1].strip("`'\":,"))):
        raise WaiverRefused(f"It names no axis. {USAGE}")
    reason = " ".join(words[2:])
    if not any(char.isalnum() for char in reason) or re.fullmatch(r"<[^<>]*>", reason):
        raise WaiverRefused(f"It gives no reason, and the reason is kept for later readers. {USAGE}")
    return Command(target[1], target[2], clip(reason, REASON_LIMIT - 1))
