"""Which way text runs. A browser goes by the first letter, and so lays out Arabic that starts with a name backwards."""

import re
import unicodedata
from itertools import groupby

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_FIRST_LETTER = re.compile(r"([^\W\d_])\S*")


def direction(text: str) -> str:
    """That of most of its words: "ltr" or "rtl"."""
    if not _RIGHT_TO_LEFT.search(text):
        return "ltr"
    backwards = [unicodedata.bidirectional(letter) in ("R", "AL") for letter in _FIRST_LETTER.findall(text)]
    return "rtl" if backwards and 2 * sum(backwards) >= len(backwards) else "ltr"


def directed_passages(text: str) -> list[tuple[str, str]]:
    """Runs of lines, each with its direction. A line with no letters follows the whole text."""
    if not _RIGHT_TO_LEFT.search(text):
        return [("ltr", text)]
    overall = direction(text)

    def of_line(line: str) -> str:
        return direction(line) if _FIRST_LETTER.search(line) else overall

    return [(way, "".join(lines)) for way, lines in groupby(text.splitlines(keepends=True), key=of_line)]
