"""report.html: one file that loads nothing, and reads well with its script off."""

import base64
import hashlib
import html
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from storygate.plain_text import printable
from storygate.report.links import Links
from storygate.report.verdict import headline, skip_reason
from storygate.result import Result

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = Path(__file__).with_name("templates")


def _read(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def render_page(result: Result, links: Links) -> Iterator[str]:
    """The page in pieces, since a large suite's is tens of megabytes."""
    script = _read("page.js")
    skipped = result.verdict == "skipped"
    yield Template(_read("top.html")).substitute(
        headline=html.escape(headline(result)),
        heading="Skipped" if skipped else html.escape(headline(result)),
        subheading=f"<p>{html.escape(printable(skip_reason(result)))}</p>" if skipped else "",
        suite=html.escape(printable(result.name or result.config)),
        verdict=result.verdict,
        style=_read("page.css"),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    # A skipped run is all headline, and must not wait for Jinja.
    if not skipped or result.warnings:
        yield from _body(result, links)
    yield f"</main>\n<script>{script}</script>\n</body>\n</html>\n"


def _body(result: Result, links: Links) -> Iterator[str]:
    from storygate.report.page_view import view

    return templates().get_template("body.html").generate(view(result, links))


def templates() -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
