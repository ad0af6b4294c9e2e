"""The Jinja that prompts, rubrics, checks and expressions share."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import StrictUndefined, UndefinedError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from storygate.suite.cases import Case, spelled
from storygate.suite.printing import NULL, plain, printed, unwrapped
from storygate.suite.values import Numeral
from storygate.time_limit import time_limit

_RENDER_SECONDS = 3
_FILTERS_THAT_READ_NULL = ("default", "d", "length", "count", "wordcount", "int", "float", "sum", "tojson")
_TESTS_OF_TYPE = ("none", "true", "false", "boolean", "integer", "sameas", "string")
_FIGURE = re.compile(r"\W{0,2}0{0,9}[^\D0][\d.,\s]{0,30}\S{0,8}")  # such as `3`, `$1,250.50` or `5 min`
RAW_BLOCK = r"\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw\s*[-+]?%\}|\Z)"
_TAG_OR_COMMENT_START = re.compile(RAW_BLOCK + r"|\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|\{#", re.DOTALL)


class _AnyLetterCase(Context):
    def resolve_or_missing(self, key: str) -> Any:
        fields = {name: value for name, value in self.parent.items() if not callable(value)}  # not Jinja's globals
        return super().resolve_or_missing(key if key in self.vars else spelled(fields, key) or key)


def _null_stays_empty(function: Callable[..., Any]) -> Callable[..., Any]:
    subject = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja hands some filters its own state first

    @functools.wraps(function)
    def apply(*arguments: Any, **options: Any) -> Any:
        return NULL if arguments[subject] is NULL else function(*arguments, **options)

    return apply


def _on_own_values(test: Any) -> Callable[..., bool]:
    return lambda *values: test(*map(unwrapped, values))


class Sandbox(ImmutableSandboxedEnvironment):
    """Render it over `template_fields(case)`."""

    context_class = _AnyLetterCase
    intercepted_binops = frozenset("*")

    def __init__(self, *, finalize: Callable[[Any], str] = printed, keep_trailing_newline: bool = False) -> None:
        super().__init__(undefined=StrictUndefined, finalize=finalize, keep_trailing_newline=keep_trailing_newline)
        for name in self.filters.keys() - _FILTERS_THAT_READ_NULL:
            self.filters[name] = _null_stays_empty(self.filters[name])
        tojson = self.filters["tojson"]
        self.filters["tojson"] = functools.wraps(tojson)(
            lambda context, value, indent=None: tojson(context, plain(value), indent)
        )
        self.tests["number"] = lambda value: isinstance(unwrapped(value), int | float | Numeral)
        for name in _TESTS_OF_TYPE:
            self.tests[name] = _on_own_values(self.tests[name])

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        for value in (left, right):
            if type(value) is str and _FIGURE.fullmatch(value):  # Python would repeat the text
                raise TypeError(
                    f"{value!r} is text and can't be multiplied. Type it as a plain number, or add `| float`"
                )
        return super().call_binop(context, operator, left, right)

    def preprocess(self, source: str, name: str | None = None, filename: str | None = None) -> str:
        return _without_false_comments(source)


def comment_spans(source: str) -> Iterator[tuple[int, int | None]]:
    """The start of each `{#`, and its end when it is a comment: when the brace that closes it is a `#}`."""
    if "{#" not in source:
        return
    closing: dict[int, int] = {}
    opened: list[int] = []
    for brace in re.finditer(r"[{}]", source):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            closing[opened.pop()] = brace.end()
    position = 0
    while found := _TAG_OR_COMMENT_START.search(source, position):
        position = found.end()
        if found[0] == "{#":
            if source.endswith("#}", position, closing.get(found.start(), 0)):
                position = source.index("#}", position) + 2
                yield found.start(), position
            else:
                yield found.start(), None


def _without_false_comments(source: str) -> str:
    """Jinja would take a Markdown anchor, `{#voice}`, for a comment, and drop all the text up to the next `#}`."""
    parts, position = [], 0
    for start, end in comment_spans(source):
        if end is None:
            parts += [source[position:start], "{% raw %}{#{% endraw %}"]
            position = start + 2
    return "".join([*parts, source[position:]])


def explain(error: Exception, case: Case) -> str:
    advice = f" The case has: {', '.join(case.fields)}." if isinstance(error, UndefinedError) else ""
    return f"case `{case.id}`: {error}.{advice}"


def rendering_time() -> contextlib.AbstractContextManager[None]:
    return time_limit(_RENDER_SECONDS, f"rendering took over {_RENDER_SECONDS} seconds. Check the template's loops")
