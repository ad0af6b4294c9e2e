"""Outlines a TypeScript or JavaScript file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from storygate.graders.checks.tracing.syntax import Node, parse
from storygate.scaffold.calls.outline import ON_IMPORT, PROMPT_NAME, UNNAMED, Call, Function, Import, Module, is_prose
from storygate.scaffold.calls.script_uses import FUNCTIONS, Parameters, declared_types, walk
from storygate.scaffold.shape import Use

_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_VARIABLES = ("identifier", "shorthand_property_identifier", "this")
_MAIN_BLOCK = re.compile(r"require\.main|import\.meta\.(main|url)|process\.argv\[1\]")


def outline_script(path: str, text: str) -> Module:
    """Raises Unproven for a file that doesn't parse."""
    nodes = parse(text, path)
    module = Module(path=path, text=text, imports=dict(_imports(path, nodes)))
    exports = dict(_exports(nodes[0]))
    types = declared_types(text)
    defined: set[Node] = set()
    for name, value in _definitions(nodes[0]):
        if value.type == "new_expression" and name in exports:
            module.instances[exports[name]] = _dotted(value)
        if value.type in _CLASSES and exports.get(name) == name:
            heritage = (part.text for part in value.children if part.type == "class_heritage")
            module.bases[name] = re.findall(r"extends\s+(\w+)", "".join(heritage))
        members = _members(value) if value.type in (*_CLASSES, "object") else [("", value)]
        for member, candidate in members:
            if function := _function_in(candidate):
                defined.add(function)
                own_name = f"{name}.{member}" if member else name
                module.functions.append(_function(path, own_name, function, types, exported_as=exports.get(name)))
    for name, loose in _loose_code(nodes[0], defined).items():
        source = "\n".join(node.text for node in loose if node.type in ("string", "template_string", "identifier"))
        module.functions.append(Function(path=path, name=name, text=source, calls=list(_calls(loose, None))))
    return module


def _imports(path: str, nodes: list[Node]) -> Iterator[tuple[str, Import]]:
    for node in nodes:
        source, names = node.get("source"), node
        if node.type == "variable_declarator" and (value := node.get("value")):
            is_call = value.type in ("call_expression", "await_expression")
            is_import = is_call and _dotted(value) in ("require", "import")
            source = next((part for part in walk(value) if part.type == "string"), None) if is_import else None
            names = node.get("name") or node
        if source is None:
            continue
        module = source.text[1:-1]
        if module.startswith("."):
            module = posixpath.normpath(posixpath.join("/", path, "..", module))
        found = dict(_imported_names(names)) or {f"*{module}": "*"}
        yield from ((local, Import(module, name)) for local, name in found.items())


def _imported_names(node: Node) -> Iterator[tuple[str, str | None]]:
    """Each local name, with its name in the module. None stands for the whole module."""
    if node.type in ("import_specifier", "export_specifier", "pair_pattern"):
        yield node.children[-1].text, node.children[0].text
    elif node.type == "shorthand_property_identifier_pattern":
        yield node.text, node.text
    elif node.type == "identifier":
        yield node.text, "default" if node.parent and node.parent.type == "import_clause" else None
    else:
        for child in node.children:
            yield from _imported_names(child)


def _definitions(program: Node) -> Iterator[tuple[str, Node]]:
    """Each name that the top level defines, with its value."""
    for statement in program.children:
        node = statement.get("declaration", "value") or statement
        if assignment := _commonjs_export(statement):
            name, value = assignment
            yield from _members(value) if name == "default" and value.type == "object" else [(name, value)]
        elif node.type in ("lexical_declaration", "variable_declaration"):
            yield from _members(node)
        elif named := node.get("name"):
            yield named.text, node
        elif "default" in statement.tokens:
            yield "default", node


def _exports(program: Node) -> Iterator[tuple[str, str]]:
    """Each local name that is exported, with the name that it is exported as."""
    for statement in program.children:
        if assignment := _commonjs_export(statement):
            name, value = assignment
            if name == "default" and value.type == "object":
                members = _members(value)
                yield from ((inner.text if "identifier" in inner.type else key, key) for key, inner in members)
            else:
                yield value.text if value.type == "identifier" else name, name
        elif statement.type == "export_statement" and (node := statement.get("declaration", "value")):
            if "default" in statement.tokens:
                named = node if node.type == "identifier" else node.get("name")
                yield named.text if named else "default", "default"
            else:
                names = [named.text] if (named := node.get("name")) else [name for name, _ in _members(node)]
                yield from zip(names, names, strict=True)
        elif statement.type == "export_statement":
            yield from ((name or alias, alias) for alias, name in _imported_names(statement))


def _commonjs_export(statement: Node) -> tuple[str, Node] | None:
    if statement.type != "expression_statement" or not statement.children:
        return None
    target, value = statement.children[0].get("left"), statement.children[0].get("right")
    export = target and re.fullmatch(r"module\.exports|(?:module\.)?exports\.(\w+)", target.text)
    return (export[1] or "default", value) if export and value else None


def _members(node: Node) -> list[tuple[str, Node]]:
    """Those of a class or an object, or the variables of a declaration."""
    members = []
    for part in (node.get("body") or node).children:
        if part.type == "shorthand_property_identifier":
            members.append((part.text, part))
        elif name := part.get("name", "key", "property"):
            members.append((name.text, part.get("value") or part))
    return members


def _function_in(value: Node) -> Node | None:
    """The function itself, or the one that a wrapper such as `cache(async () => ...)` is given."""
    if value.type == "call_expression" and (arguments := value.get("arguments")):
        return next((argument for argument in arguments.children if argument.type in FUNCTIONS), None)
    return value if value.type in FUNCTIONS else None


def _function(path: str, name: str, node: Node, types: dict[str, str], *, exported_as: str | None) -> Function:
    nodes = list(walk(node))
    parameters = Parameters(node, nodes, types)
    return Function(
        path=path,
        name=name,
        text=node.text,
        parameters=parameters.names,
        given=parameters.given,
        uses=parameters.uses,
        calls=list(_calls(nodes, parameters)),
        takes_body=parameters.is_handler,
        returns=parameters.is_handler or _has_output(node, nodes),
        is_component=any(inner.type.startswith("jsx_") for inner in nodes),
        exported_as=exported_as,
    )


def _has_output(function: Node, nodes: list[Node]) -> bool:
    """Whether it returns something computed, or picks among constants as a classifier does."""
    if (body := function.get("body")) and body.type != "statement_block":
        return True
    on_failure = {part for node in nodes if node.type == "catch_clause" for part in walk(node)}
    exits = [node for node in nodes if node.type in ("return_statement", "yield_expression")]
    values = [node.children[0] for node in exits if node.children and node not in on_failure]
    is_computed = any(part.type in _VARIABLES for value in values for part in walk(value))
    return is_computed or len({value.text for value in values}) > 1


def _loose_code(program: Node, defined: set[Node]) -> dict[str, list[Node]]:
    """The nodes that are in no named function, by whether an import runs them."""
    loose: dict[str, list[Node]] = {ON_IMPORT: [], UNNAMED: []}
    waiting = [(program, ON_IMPORT)]
    while waiting:
        node, name = waiting.pop()
        condition = node.get("condition")
        is_handler = node.type in FUNCTIONS and node.role != "function"  # the other kind is called on the spot
        if is_handler or (condition and _MAIN_BLOCK.search(condition.text)):
            name = UNNAMED
        loose[name].append(node)
        waiting += [(child, name) for child in reversed(node.children) if child not in defined]
    return loose


def _calls(nodes: list[Node], parameters: Parameters | None) -> Iterator[Call]:
    assigned: dict[str, list[Node]] = defaultdict(list, {name: [] for name in parameters.known} if parameters else {})
    for node in nodes:
        name, value = node.get("name", "left"), node.get("value", "right")
        if name and value and re.search("variable_declarator|assignment_expression", node.type):
            assigned[name.text].append(value)
    for node in nodes:
        if node.type not in ("call_expression", "new_expression"):
            continue
        listed = node.get("arguments")
        arguments = [one for one in listed.children if one.type not in FUNCTIONS] if listed else []
        handed_on: dict[int | str, Use] = {
            place: use for place, one in enumerate(arguments) if parameters and (use := parameters.use_of(one))
        }
        yield Call(
            name=_dotted(node),
            line=(listed or node).line,
            arguments=handed_on,
            passes_prompt=any(_is_prompt(argument, assigned) for argument in arguments),
        )


def _is_prompt(argument: Node, assigned: dict[str, list[Node]]) -> bool:
    """Wording round a value, or something from outside the function that is named as a prompt is."""
    parts = list(walk(argument))
    names = {part.text for part in parts if part.type in ("identifier", "shorthand_property_identifier")}
    parts += [part for name in names & assigned.keys() for value in assigned[name][:3] for part in walk(value)]
    outside = [part.text for part in parts if part.type == "identifier" and part.text not in assigned]
    texts = [part.text for part in parts if part.type == "string_fragment"]
    is_joined = any(part.type in ("template_substitution", "binary_expression", "object") for part in parts)
    return any(map(PROMPT_NAME.search, outside)) or (is_joined and any(map(is_prose, texts)))


def _dotted(node: Node) -> str:
    names: list[str] = []
    inner: Node | None = node
    while inner and inner.type not in ("identifier", "this", "super", "import"):
        if member := inner.get("property"):
            names.append(member.text)
        is_awaited = inner.type == "await_expression"
        inner = inner.children[0] if is_awaited else inner.get("object", "function", "constructor")
    return ".".join([inner.text if inner else "?", *reversed(names)])
