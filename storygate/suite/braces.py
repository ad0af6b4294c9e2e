"""Tells a template from text whose braces are its own, such as the pattern `{{.*}}` or a rubric about JSX."""

import difflib
import functools
import re
from collections.abc import Iterator

from jinja2 import TemplateSyntaxError, nodes

from storygate.result import Notice
from storygate.suite.cases import Case
from storygate.suite.config import Config
from storygate.suite.expressions import is_template
from storygate.suite.sandbox import Sandbox
from storygate.suite.values import leaves

_OPENS_WITH_A_NAME = re.compile(r"\{\{\s*[^\W\d]")
_AS_CLOSE_AS_A_TYPO = 0.8


def reads_the_case(text: str, case: Case) -> bool:
    """Whether the text is Jinja that names a field of the cases. A misspelled field counts, so that it is reported."""
    return is_template(text) and _names_a_field(text, case.slot_names)


def looks_like_a_template(text: str) -> bool:
    """Whatever it names. A lone `{{` does not."""
    return is_template(text) and (_names_in(text) is not None or bool(_OPENS_WITH_A_NAME.search(text)))


def about_braces(config: Config, case: Case) -> Iterator[Notice]:
    """`case` is any of the suite's."""
    for name, axis in config.axes.items():
        checks = axis.checks if isinstance(axis.checks, list) else []
        settings = [check.model_dump(include={"matches", "not_matches", "command", "json_schema"}) for check in checks]
        for _, text in leaves([axis.rubric, *settings]):
            found = _OPENS_WITH_A_NAME.search(text) if isinstance(text, str) else None
            if found and not reads_the_case(text, case):
                message = (
                    f"axes.{name} has `{text[found.start() :][:40]}`, which is used as written: it is not a template "
                    "that names a field of the cases. If it is meant so, put it between {% raw %} and {% endraw %}."
                )
                yield Notice(kind="unfilled_slot", message=message)


@functools.lru_cache(maxsize=1000)
def _names_a_field(text: str, fields: frozenset[str]) -> bool:
    if (names := _names_in(text)) is None:
        return False
    known = [field.lower() for field in fields]
    is_near = any(difflib.get_close_matches(name.lower(), known, cutoff=_AS_CLOSE_AS_A_TYPO) for name in names)
    return is_near or "endraw" in text


@functools.lru_cache(maxsize=1000)
def _names_in(text: str) -> frozenset[str] | None:
    """None when the text is not Jinja."""
    try:
        return frozenset(node.name for node in Sandbox().parse(text).find_all(nodes.Name))
    except (TemplateSyntaxError, RecursionError):
        return None
