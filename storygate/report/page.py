"""report.html: one file that loads nothing."""

import html
from collections.abc import Iterator

from storygate.report.wording import headline
from storygate.result import Result


def render_page(result: Result) -> Iterator[str]:
    yield f"<!doctype html><meta charset=utf-8><h1>{html.escape(headline(result))}</h1>"
