"""Expressions and small templates over a case, for `args`, checks and rubrics.

Both functions raise StorygateError with the text, the case and the cause. The caller adds the config key.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, cast

from jinja2 import Template, TemplateSyntaxError
from jinja2.environment import TemplateExpression
from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.suite.cases import Case
from storygate.suite.printing import plain, printed, template_fields
from storygate.suite.sandbox import Sandbox, explain, rendering_time
from storygate.suite.values import for_code

Quote = Callable[[str], str]


def evaluate(expression: str, case: Case) -> JsonValue:
    """The value of `question` or `minutes * 130`, with or without `{{ }}` round it. An image is its data URL."""
    with _explained(expression, case):
        return cast(JsonValue, for_code(plain(value_of(sole_expression(expression) or expression, case))))


def fill(text: str, case: Case, *, quote: Quote | None = None) -> JsonValue:
    """A template's text. A template that is exactly one `{{ expression }}` gives its value, such as a list.

    An image is then its data URL; inside other text it is its name.
    With `quote`, such as `regex.escape`, each inserted value becomes quoted text, and a list becomes a list of those.
    """
    if not is_template(text):
        return text
    with _explained(text, case):
        if (expression := sole_expression(text)) is None:
            return _template(text, quote).render(template_fields(case))
        value = value_of(expression, case)
        if quote is None:
            return cast(JsonValue, for_code(plain(value)))
        if isinstance(value, list | tuple | Iterator):
            return [quote(printed(item)) for item in value]
        return quote(printed(value))


def is_template(text: str) -> bool:
    """Does `fill` have anything to do?"""
    return "{{" in text or "{%" in text


@functools.lru_cache(maxsize=1000)
def sole_expression(text: str) -> str | None:
    """What stands between the braces, when the text is one `{{ expression }}` and nothing else."""
    if not (text := text.strip()).startswith("{{"):
        return None
    sandbox = Sandbox()
    tokens = list(sandbox.lex(sandbox.preprocess(text)))
    ends = [index for index, (_, kind, _) in enumerate(tokens) if kind == "variable_end"]
    return "".join(token for _, _, token in tokens[1:-1]) if ends == [len(tokens) - 1] else None


def value_of(expression: str, case: Case) -> Any:
    """The value as a template sees it. Jinja's errors pass through."""
    return _expression(expression)(template_fields(case))


@functools.lru_cache(maxsize=1000)
def _expression(source: str) -> TemplateExpression:
    return Sandbox().compile_expression(source, undefined_to_none=False)


@functools.lru_cache(maxsize=1000)
def _template(source: str, quote: Quote | None) -> Template:
    finalize = (lambda value: quote(printed(value))) if quote else printed
    return Sandbox(finalize=finalize, keep_trailing_newline=True).from_string(source)


@contextlib.contextmanager
def _explained(source: str, case: Case) -> Iterator[None]:
    shown = " ".join(source.split())[:80]
    try:
        with rendering_time():
            yield
    except TemplateSyntaxError as error:
        raise StorygateError(
            f"`{shown}` is not valid Jinja: {error.message}. Put literal braces between {{% raw %}} and {{% endraw %}}."
        ) from None
    except Exception as error:
        raise StorygateError(f"`{shown}`, {explain(error, case)}") from None
