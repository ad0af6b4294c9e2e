"""Prompts with `{field}` or `${field}` slots: telling them from Jinja, and rewriting them as Jinja."""

import contextlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes, pass_context

from storygate.errors import StorygateError
from storygate.suite.cases import spelled
from storygate.suite.config import Syntax
from storygate.suite.printing import NULL, printed
from storygate.suite.sandbox import RAW_BLOCK, comment_spans

# A name, then what Python's str.format allows: keys and indexes, a conversion, and a format such as `.2f`.
_SLOT = (
    r"(?P<dollar>\$(?!\{\{))?\{(?P<name>(?(dollar) *)\w[^{}\[\]\n.:!\"]*)(?P<keys>(?:\.\w+|\[\w+\])*)"
    r"(?P<conversion>![rs])?(?::(?P<spec>(?:[^{}]?[<>^])?[+]?\d{0,3},?(?:\.\d\d?)?[defgs%]?))?(?(dollar) *)\}"
)
_SLOT_OR_BRACE = re.compile(r"\{\{|" + _SLOT + r"|[{}]")
_EXPRESSION_TAG = re.compile(r"\{\{(?!\{)(?:(?!\{\{|\}\}).)*\}\}", re.DOTALL)
_STATEMENT_TAG = re.compile(r"\{%[-+]?\s*(if|for|set|include|extends|import|from|macro|block|with|filter|raw)\b")
_EXAMPLES: dict[Syntax, str] = {"jinja": "{{ field }}", "format": "{field}", "dollar": "${field}"}


def detect_syntax(path: str, texts: Iterable[str], fields: Collection[str]) -> Syntax:
    """The one style in which a file's texts name the cases' fields. With none, it is Jinja."""
    found: dict[Syntax, str] = {}
    for text in texts:
        if tag := _jinja_tag(text, fields):
            found.setdefault("jinja", tag)
        for slot in slots(text):
            name = slot["name"].strip()
            # Every suite may have an `id`, and `/orders/{id}` is common in a prompt of any style.
            if spelled(fields, name) and not (name == "id" and found):
                found.setdefault("dollar" if slot["dollar"] else "format", slot[0])
    if len(found) > 1:
        uses = " and ".join(f"`{' '.join(use.split())[:40]}`" for use in found.values())
        choices = " or ".join(f"`{syntax}` to fill {_EXAMPLES[syntax]}" for syntax in found)
        raise StorygateError(f"{path} has both {uses}, and only one style is filled. Set `generate.syntax`: {choices}.")
    return next(iter(found), "jinja")


def slots(text: str) -> Iterator[re.Match[str]]:
    """All that looks like a slot, outside Jinja's comments and raw blocks."""
    parts, position = [], 0
    for start, end in comment_spans(text):
        if end is not None:
            parts.append(text[position:start])
            position = end
    shown = re.sub(RAW_BLOCK, "", "".join([*parts, text[position:]]), flags=re.DOTALL)
    return (found for found in _SLOT_OR_BRACE.finditer(shown) if found["name"])


def _jinja_tag(text: str, fields: Collection[str]) -> str | None:
    """The first tag that only Jinja would read: a statement, or an expression that names a field."""
    parser = Environment()
    for tag in _EXPRESSION_TAG.finditer(text):
        if text.endswith("{", 0, tag.start()):  # `{{{field}}}` is a slot between literal braces
            continue
        with contextlib.suppress(TemplateSyntaxError, RecursionError):
            if any(spelled(fields, name.name) for name in parser.parse(tag[0]).find_all(nodes.Name)):
                return tag[0]
    statement = _STATEMENT_TAG.search(text)
    return statement[0] if statement else None


def as_jinja(text: str, syntax: Syntax, fields: Collection[str]) -> str:
    """The same prompt as a Jinja template, line for line."""
    if syntax == "jinja":
        return text
    source, literal, position = [], [], 0
    doubled: list[bool] = []  # for each open brace: only a `{{` is closed by `}}`, so nested JSON keeps its braces
    while found := _SLOT_OR_BRACE.search(text, position):
        literal.append(text[position : found.start()])
        position = found.end()
        if found["name"] and spelled(fields, found["name"].strip()) and (found["dollar"] or syntax == "format"):
            if syntax == "format" and found["dollar"]:
                literal.append("$")
            source += [_escaped("".join(literal)), _expression(found)]
            literal = []
        elif found[0] == "}":
            if doubled and doubled.pop() and text.startswith("}", position):
                position += 1
            literal.append("}")
        else:
            if not found["name"]:
                doubled.append(found[0] == "{{")
            literal.append(found[0].replace("{{", "{"))
    return "".join(source) + _escaped("".join([*literal, text[position:]]))


def _escaped(literal: str) -> str:
    """No brace in it can open a Jinja tag, even when a slot comes next."""
    return re.sub(r"\{(?=[{%#]|\Z)", "{{ '{' }}", literal)


def _expression(slot: re.Match[str]) -> str:
    value = f"{_quoted(slot['name'].strip())} | slot_value"  # a column's name may have spaces, unlike a Jinja name
    for key in re.findall(r"\w+", slot["keys"]):
        value = f"({value})[{int(key) if key.isdecimal() else _quoted(key)}]"
    if slot["conversion"] == "!r":
        value += " | slot_repr"
    if slot["spec"]:
        value += f" | slot_format({_quoted(slot['spec'])})"
    return "{{ " + value + " }}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


# What the rewritten slots need.
FILTERS: dict[str, Callable[..., Any]] = {
    "slot_value": pass_context(lambda context, name: context.resolve(name)),
    "slot_repr": lambda value: repr(printed(value)) if isinstance(value, str) else value,
    "slot_format": lambda value, spec: value if value is NULL else format(value, spec),
}
