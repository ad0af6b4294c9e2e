"""Reads a suite as one commit has it."""

import contextlib
import posixpath
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.result import Notice
from storygate.suite.attachments import Attachments
from storygate.suite.braces import about_braces
from storygate.suite.cases import Case, make_cases
from storygate.suite.config import Config, Name, TaughtBy
from storygate.suite.notices import about_assertions, about_templates
from storygate.suite.placeholders import about_placeholders
from storygate.suite.preset import with_preset
from storygate.suite.problems import describe
from storygate.suite.records import TABLES, listed_records, placed_records
from storygate.suite.text import beside, read_text
from storygate.suite.yaml import Document, parse_yaml


class NoConfig(StorygateError):
    pass


@dataclass(frozen=True)
class Suite:
    snapshot: Snapshot
    folder: str  # of the config, from the repository's root
    config: Config
    cases: list[Case]
    notices: list[Notice] = field(default_factory=list)  # warnings found while reading, for the result
    files: frozenset[str] = frozenset()  # the config, the cases' file, and the files that cases and rubrics name


def _document(snapshot: Snapshot, path: str) -> Document:
    if (text := read_text(snapshot, path)) is None:
        raise NoConfig(f"{path} was not found. Run `storygate init` to write one, or name it with --config.")
    document = parse_yaml(path, text, holds_cases=True)
    if not isinstance(document.value, dict):
        raise StorygateError(f"{path} must be a mapping with the keys cases, generate and axes.")
    return document


def load_suite(snapshot: Snapshot, path: str) -> Suite:
    document = _document(snapshot, path)
    try:
        config = Config.model_validate(with_preset(document.value))
    except ValidationError as error:
        raise StorygateError(describe(document, error)) from None
    folder = posixpath.dirname(path)
    notices: list[Notice] = []
    if isinstance(config.cases, list):
        source, records = path, listed_records(document, ("cases",))
    elif (data := snapshot.read(source := beside(folder, config.cases))) is None:
        line = document.line(("cases",))
        raise StorygateError(f"{path}, line {line}: {source} was not found. Check the path, and that git tracks it.")
    else:
        records = placed_records(source, data, notices)
    attachments = Attachments(snapshot, folder)
    cases = attachments.in_cases(make_cases(source, records, source.lower().endswith(TABLES)), source)
    config = attachments.in_rubrics(config, document)
    notices += about_assertions(snapshot, folder, config, cases)
    notices += about_braces(config, cases[0])
    notices += about_placeholders(cases)
    notices += about_templates(snapshot, folder, config.generate, cases)
    return Suite(snapshot, folder, config, cases, notices, frozenset({path, source, *attachments.files}))


def suite_name(base: Snapshot, head: Snapshot, path: str) -> str | None:
    """The name in the suite's status. It is base's, so that a pull request can't report under another."""
    for snapshot in (base, head):
        with contextlib.suppress(StorygateError, ValidationError):
            return TypeAdapter[str | None](Name | None).validate_python(_document(snapshot, path).value.get("name"))
    return None


def teaches(snapshot: Snapshot, folder: str, lesson: TaughtBy) -> bool:
    """Rewrapping a paragraph doesn't unteach it."""
    return " ".join(lesson.text.split()) in " ".join((read_text(snapshot, beside(folder, lesson.file)) or "").split())
