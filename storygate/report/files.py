"""Writes the files that `--out` gets."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from storygate.errors import StorygateError
from storygate.report.cause import PATCH_FILE
from storygate.report.comment import render_comment
from storygate.report.document import render_document
from storygate.report.junit import render_junit
from storygate.report.links import NO_LINKS, Links
from storygate.report.page import render_page
from storygate.result import Record, Result


def write_reports(result: Result, out: Path, links: Links = NO_LINKS) -> None:
    # First, so that the verdict is on disk whatever happens to the rest.
    write_file(out / "result.json", as_json(result))
    if result.blame and result.blame.confirmed and result.blame.patch:
        write_file(out / PATCH_FILE, [result.blame.patch])
    else:
        with _naming(out / PATCH_FILE):  # an earlier run's would revert the wrong lines
            (out / PATCH_FILE).unlink(missing_ok=True)
    write_file(out / "comment.md", [render_comment(result, links)])
    write_file(out / "report.md", render_document(result, links))
    write_file(out / "report.html", render_page(result, links))
    write_file(out / "junit.xml", [render_junit(result)])


def as_json(record: Record) -> Iterator[str]:
    """In pieces, where pydantic's encoder would hold it whole and refuse a lone surrogate."""
    for piece in json.JSONEncoder(ensure_ascii=False, indent=2).iterencode(record.model_dump()):
        # A case may hold a number that JSON lacks. A piece of text ends in a quote, so it is never taken for one.
        yield re.sub("NaN|-?Infinity", "null", piece) if piece.endswith(("NaN", "Infinity")) else piece
    yield "\n"


def write_file(path: Path, pieces: Iterable[str]) -> None:
    with _naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # A pull request can commit a link here, and writing through it would reach any file.
        path.unlink(missing_ok=True)
        with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
            file.writelines(pieces)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorygateError(
            f"Can't write {path}: {error.strerror}. Give --out a folder that can be written."
        ) from error
