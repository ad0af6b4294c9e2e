"""Writes the five files that `--out` gets."""

import json
from collections.abc import Iterable
from pathlib import Path

from storygate.errors import StorygateError
from storygate.report.comment import NO_LINKS, Links, render_comment
from storygate.report.document import render_document
from storygate.report.junit import render_junit
from storygate.report.page import render_page
from storygate.result import Result


def write_reports(result: Result, out: Path, links: Links = NO_LINKS) -> None:
    # First, so that the verdict is on disk whatever happens to the rest.
    _write(out / "result.json", json.JSONEncoder(ensure_ascii=False, indent=2).iterencode(result.model_dump()))
    _write(out / "comment.md", [render_comment(result, links)])
    _write(out / "report.md", render_document(result, links))
    _write(out / "report.html", render_page(result))
    _write(out / "junit.xml", [render_junit(result)])


def _write(path: Path, pieces: Iterable[str]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A pull request can commit a link here, and writing through it would reach any file.
        path.unlink(missing_ok=True)
        with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
            file.writelines(pieces)
    except OSError as error:
        raise StorygateError(
            f"Can't write {path}: {error.strerror}. Give --out a folder that can be written."
        ) from error
