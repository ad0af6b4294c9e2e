"""Finds prompt builders in TypeScript and JavaScript source, without running it."""

import re
from collections.abc import Iterator

from storygate.graders.checks.tracing.syntax import Node, Unproven, parse
from storygate.scaffold.candidate import ITEM, NUMBER, Candidate, Use

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function")
_LIST_METHODS = ("map", "join", "filter", "forEach", "flatMap", "reduce", "some", "every", "find")


def script_candidates(path: str, source: str) -> Iterator[tuple[Candidate, str]]:
    """Each exported function and text constant, with its own source."""
    try:
        nodes = parse(source, path)
    except Unproven:
        return
    listed = re.findall(r"(?:module\.exports\s*=|export)\s*\{([^}]*)\}", source)
    exported = {name.strip() for names in listed for name in names.split(",")}
    for node in nodes:
        name, value = _definition(node, exported)
        if name and value and value.type in _FUNCTIONS:
            inside = [inner for inner in nodes if value.start <= inner.start < value.end]
            yield _function(path, name, value, inside), value.text
        elif name and value and value.type in ("string", "template_string"):
            yield Candidate("constant", path, name=name), value.text


def _definition(node: Node, exported: set[str]) -> tuple[str | None, Node | None]:
    if node.type == "assignment_expression":
        export = re.match(r"(?:module\.)?exports\.(\w+)\s*=", node.text)
        return export[1] if export else None, node.get("right")
    if node.type not in ("function_declaration", "variable_declarator") or not (name := node.get("name")):
        return None, None
    statement = node.parent if node.type == "variable_declarator" else node
    holder = (statement and statement.parent) or node
    if holder.type == "export_statement" or (holder.type == "program" and name.text in exported):
        return "default" if "default" in holder.tokens else name.text, node.get("value") or node
    return None, None


def _function(path: str, name: str, function: Node, nodes: list[Node]) -> Candidate:
    known: dict[str, Use] = {}
    uses: list[Use] = []

    def bind(pattern: Node | None, use: Use) -> None:
        if pattern is None:
            return
        if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            known[pattern.text] = use
            uses.append(use)
        elif pattern.type == "object_pattern":
            # A property with a default needs no field.
            for part in pattern.children:
                if part.type in ("pair_pattern", "shorthand_property_identifier_pattern"):
                    bind(part.get("value") or part, (*use, (part.get("key") or part).text.strip("'\"")))

    fields = []
    for number, parameter in enumerate(_parameters(function), 1):
        pattern = parameter.get("pattern", "left") or parameter
        if number > 1 and (parameter.type == "optional_parameter" or parameter.get("value", "right")):
            break
        fields.append(pattern.text if pattern.type == "identifier" else f"options{number}")
        bind(pattern, (fields[-1],))
    for node in nodes:
        parent = node.parent or node
        if not (use := _use(node, known)):
            continue
        if node.role == "function":
            if use[-1] in _LIST_METHODS:
                uses.append((*use[:-1], ITEM))
                for callback in parent.children[-1].children[:1]:
                    for item in _parameters(callback)[:1]:
                        bind(item.get("pattern") or item, (*use[:-1], ITEM))
        elif parent.type == "for_in_statement" and node.role == "right":
            bind(parent.get("left"), (*use, ITEM))
        elif parent.type == "variable_declarator" and node.role == "value":
            bind(parent.get("name"), use)
        elif use[-1] != "length":
            numeric = parent.type == "binary_expression" and {"*", "/", "-", "<", ">", "<=", ">="} & set(parent.tokens)
            uses.append((*use, NUMBER) if numeric else use)
    if len(fields) == 1 and any(use[1:2] and use[1] not in (ITEM, NUMBER) for use in uses):
        return Candidate("function", path, [use[1:] for use in uses if use[1:]], name)
    arguments = ", ".join(f"testCase.{field}" for field in fields)
    return Candidate("function", path, uses, name, f"prompt({arguments})")


def _parameters(function: Node) -> list[Node]:
    listed = function.get("parameters")
    return listed.children if listed else [child for child in function.children if child.role == "parameter"]


def _use(node: Node, known: dict[str, Use]) -> Use | None:
    if node.type == "identifier":
        return known.get(node.text)
    owner, key = node.get("object"), node.get("property", "index")
    if owner and key and key.type in ("property_identifier", "string") and (start := _use(owner, known)):
        return (*start, key.text.strip("'\""))
    return None
