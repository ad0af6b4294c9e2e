"""Puts one case's values into a check's templates."""

import ast
import contextlib
import re
from typing import Any

from pydantic import ValidationError

from storygate.errors import StorygateError
from storygate.graders.checks.answers import is_blank
from storygate.graders.checks.data import Cell, spelled_value
from storygate.graders.checks.json_parts import NotFound, bare_json
from storygate.graders.checks.shell_values import marked
from storygate.suite.braces import looks_like_a_template, reads_the_case
from storygate.suite.cases import Case
from storygate.suite.checks import Check, ExpectedCall, ExpectedValue, as_list, as_text
from storygate.suite.expressions import fill, sole_expression
from storygate.suite.values import map_leaves
from storygate.suite.yaml import parse_yaml

_TOOL_NAME = re.compile(r"[\w.:/-]+")


def own_checks(template: str, case: Case) -> list[Check]:
    """The checks in the field that `template` names."""
    value = fill(template, case)
    entries = [] if is_blank(value) else _entries_in(value) if isinstance(value, str) else as_list(value)
    checks = []
    for number, entry in enumerate(entries, 1):
        try:
            checks.append(Check.model_validate(entry))
        except ValidationError as error:
            raise StorygateError(
                f"Its check {number} can't be used: {_problem(error)}. A check looks like {{contains: 30 days}}."
            ) from None
    if any(check.command for check in checks):
        # Cases come from spreadsheets, data sets and forks, and are reviewed as data.
        raise StorygateError("A case can't bring a `command`. Put it in the config, and pass it the case's values.")
    return checks


def filled(check: Check, case: Case) -> list[Check]:
    """It is an empty list when the case leaves nothing to check, and several checks for a list of patterns."""
    kind = check.kind()
    options = {name: _text(getattr(check, name), case) for name in check.given("file", "property")}
    if check.path:
        options["path"] = _text(check.path, case, is_template=looks_like_a_template(check.path))
    return [check.model_copy(update={**options, kind: value}) for value in _values(kind, getattr(check, kind), case)]


def _values(kind: str, written: Any, case: Case) -> list[Any]:
    match kind:
        case "equals":
            return [ExpectedValue(value=_data(written.value, case))]
        case "contains" | "not_contains":
            phrases = [phrase for text in written for phrase in _phrases(text, case)]
            return [phrases] if phrases else []
        case "calls" | "not_calls":
            calls = [call for item in written for call in _calls(item, case)]
            return [calls] if calls or kind == "calls" else []
        case "matches" | "not_matches":
            return _patterns(written, case)
        case "command":
            return _commands(written, case)
        case "json_schema":
            return _schemas(written, case)
        case _:
            return [[_text(path, case) for path in written]]


def _text(written: str, case: Case, *, is_template: bool = False) -> str:
    if not is_template and not reads_the_case(written, case):
        return written
    if is_blank(value := fill(written, case)):
        raise StorygateError(f"`{written}` is empty. Fill in the case's field.")
    return as_text(value)


def _data(written: Any, case: Case) -> Any:
    def of_leaf(leaf: Any) -> Any:
        if not isinstance(leaf, str) or not looks_like_a_template(leaf):
            return leaf
        value = fill(leaf, case)
        return Cell.of(value) if case.from_table and not isinstance(value, str | list | dict) else value

    return map_leaves(written, of_leaf)


def _phrases(written: str, case: Case) -> list[str]:
    if not looks_like_a_template(written):
        return [written]
    value = fill(written, case)
    if isinstance(value, str) and value.startswith("['"):  # a list, as a data frame writes it in a cell
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = [str(item) for item in ast.literal_eval(value)]
    items = as_list(value)
    if any(isinstance(item, dict | list) for item in items):
        raise StorygateError(f"`{written}` must give a text or a list of texts, not {as_text(value)[:60]}.")
    return [as_text(item).strip() for item in items if not is_blank(item)]


def _calls(written: ExpectedCall, case: Case) -> list[ExpectedCall]:
    named = _data(written.name, case)
    if isinstance(named, str):  # no tool's name has a comma or a space, so those separate names
        is_nested = named.lstrip().startswith(("[", "{"))
        named = _entries_in(named) if is_nested else re.findall(r"[^\s,;]+", named)
    arguments = _data(written.arguments, case)
    entries = [] if named is None else as_list(named)
    return [_call(entry if isinstance(entry, dict) else {"name": entry, "arguments": arguments}) for entry in entries]


def _call(entry: dict[str, Any]) -> ExpectedCall:
    arguments = entry.get("arguments")
    if is_blank(arguments):
        arguments = {}
    elif isinstance(arguments, str):
        with contextlib.suppress(NotFound):
            arguments = bare_json(arguments)
    with contextlib.suppress(ValidationError):
        call = ExpectedCall.model_validate(entry | {"arguments": arguments})
        if isinstance(call.arguments, dict) and _TOOL_NAME.fullmatch(call.name):
            return call
    raise StorygateError(
        f"{as_text(entry)[:80]} is not a call. Give a tool's name, or {{name: find_order, arguments: {{id: A1}}}}."
    )


def _patterns(written: str, case: Case) -> list[str]:
    if not reads_the_case(written, case):
        return [written]
    if sole_expression(written) is not None:
        return [re.escape(phrase) for phrase in _phrases(written, case)]
    return [pattern for pattern in as_list(fill(written, case, quote=_in_a_pattern)) if pattern.strip()]


def _commands(written: str, case: Case) -> list[str]:
    if not reads_the_case(written, case):
        return [written]
    return [line for line in as_list(fill(written, case, quote=_in_a_command)) if line.strip()]


def _in_a_pattern(value: str) -> str:
    return re.escape(_not_empty(value).strip())


def _in_a_command(value: str) -> str:
    return marked(_not_empty(value))


def _not_empty(value: str) -> str:
    """With an empty value, `grep -q {{ word }}` or the pattern `Dear {{ name }}` holds for the wrong outputs too."""
    if not value.strip():
        raise ValueError("the value is empty. Fill it in, or put an `{% if %}` round that part of the check")
    return value


def _schemas(written: Any, case: Case) -> list[Any]:
    def of_part(part: Any, keyword: str = "") -> Any:
        if isinstance(part, dict):
            return {name: of_part(inner, name) for name, inner in part.items()}
        if isinstance(part, list):
            return [of_part(inner) for inner in part]
        if not isinstance(part, str) or not reads_the_case(part, case):
            return part
        if keyword == "pattern":
            return fill(part, case, quote=_in_a_pattern)
        return map_leaves(fill(part, case), spelled_value)

    schema = of_part(written)
    if isinstance(schema, str):  # a file's path, or the schema itself in a cell
        with contextlib.suppress(NotFound):
            schema = bare_json(schema)
    return [] if is_blank(schema) else [schema]


def _entries_in(cell: str) -> list[Any]:
    """A list, or one entry of it, written as YAML or JSON."""
    source = cell if cell.lstrip().startswith(("[", "- ")) else f"[{cell}]"
    return as_list(parse_yaml("The value", source, holds_cases=True).value)


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        return f"`{first['loc'][-1]}` is an unknown key"
    if first["type"] == "model_type":
        return f"`{as_text(first['input'])[:60]}` is not a mapping of keys"
    place = f"in `{first['loc'][0]}`, " if first["loc"] else ""
    return place + first["msg"].removeprefix("Value error, ")
