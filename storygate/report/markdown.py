"""GitHub's Markdown, written so that foreign text stays text.

Backslashes aren't enough: GitHub finds mentions, references and links after it has parsed the Markdown.
It leaves code alone, so every word that could mean something is set as code.
"""

import html
import re
from collections.abc import Iterable, Sequence

from storygate.plain_text import clip, one_line, printable

ZERO_WIDTH_SPACE = "\u200b"
_LONGEST_NAME = 200
_BACKTICKS = re.compile("`+")
# GitHub's parser stops counting the backticks of a delimiter at 80, so a longer run could close ours.
_LONG_RUN = re.compile("`{40}(?=`)")
_WORD = re.compile(r"""([("']{0,2})`([^`]+)`((?:'s)?[.,;:!?)"']{0,3})(?= |$)|\S+""")
_PUNCTUATED = re.compile(r"""([("']{0,2})(.+?)([.,;:?)"']{0,3})""")
_PRICE = re.compile(r"\$\d[\d.,]*")
_MEANINGFUL = re.compile(
    r"""[\\`*\[\]<>~|@\#$:] | &\w | (?<![^\W_])_ | _(?![^\W_]) | www\. | gh-\d | (?<![a-z0-9])[0-9a-f]{7}""",
    re.IGNORECASE | re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(?=[-+=])|^\d+(?=[.)](?: |$))")


def _delimited(text: str, shortest: int) -> tuple[str, str]:
    if "`" not in text:
        return text, "`" * shortest
    text = _LONG_RUN.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)
    return text, "`" * max(shortest, max(map(len, _BACKTICKS.findall(text))) + 1)


def code(text: str, most: int | None = _LONGEST_NAME) -> str:
    text, ticks = _delimited(one_line(clip(text, most)) or " ", 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fence(text: str, language: str = "text") -> str:
    text, ticks = _delimited(printable(text).strip("\n"), 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def exact_fence(text: str, language: str) -> str | None:
    """For whole lines that a machine will take as they are. None when a fence can't hold them unchanged."""
    held, ticks = _delimited(printable(text), 3)
    return f"{ticks}{language}\n{text}{ticks}" if held == text else None


def _word(found: re.Match[str]) -> str:
    if found[2]:
        return found[1] + code(found[2], None) + found[3]
    parts = _PUNCTUATED.fullmatch(found[0])
    if parts and _MEANINGFUL.search(parts[2]) and not _PRICE.fullmatch(parts[2]):
        return parts[1] + code(parts[2], None) + parts[3]
    return found[0]


def prose(text: str, most: int | None = None) -> str:
    """One line of running text. What it already has in backticks stays code."""
    return _BLOCK_START.sub(r"\g<0>\\", _WORD.sub(_word, one_line(clip(text, most))))


def tag_code(text: str) -> str:
    """Like `code`, for a fold's title, where Markdown is not read."""
    escaped = html.escape(one_line(clip(text, _LONGEST_NAME)))
    return "<code>" + re.sub(r"[@`\[]", lambda found: f"&#{ord(found[0])};", escaped) + "</code>"


def blocks(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def fold(title: str, *parts: str) -> str:
    return blocks(f"<details>\n<summary>{title}</summary>", *parts, "</details>")


def bullets(items: Sequence[str], most: int | None = None) -> str:
    shown = list(items[:most])
    if len(shown) < len(items):
        shown.append(f"… and {len(items) - len(shown):,} more")
    return "\n".join(f"- {item}" for item in shown)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "") -> str:
    """`align` has an l or an r for each column. Columns past its end are set right."""
    rule = [":--" if side == "l" else "--:" for side in align.ljust(len(header), "r")]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, rule, *rows)
    )
