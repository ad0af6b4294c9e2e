"""Code that reaches names and properties without naming them."""

from collections.abc import Iterator

from storygate.graders.checks.tracing.names import ACCESSES, NAMES, Names
from storygate.graders.checks.tracing.syntax import Node

_WRITERS = {
    "Object": {"assign", "defineProperty", "defineProperties", "setPrototypeOf"},
    "Reflect": {"set", "defineProperty", "deleteProperty", "setPrototypeOf"},
}
_GLOBAL_OBJECTS = ("globalThis", "window", "self", "global")
_LEGACY_WRITERS = ("__defineGetter__", "__defineSetter__")


def refuse_dynamic_code(nodes: list[Node], names: Names) -> None:
    for node in nodes:
        parent, name = node.parent or node, _global(node, names)
        if node.type == "with_statement":
            raise node.unproven("can give any name another meaning")
        if name == "eval" or (name == "Function" and node.role in ("function", "constructor")):
            raise parent.unproven("runs code that the parser can't see")
        if name == "arguments" and not (node.role == "object" and parent not in names.property_writes):
            raise parent.unproven("can rewrite a parameter")
        if node.type in ACCESSES and names.key(node) in _LEGACY_WRITERS:
            raise node.unproven("can redefine any property")
        if name in _WRITERS and not _is_plain_use(node, name, names):
            raise parent.unproven(f"hides which function of `{name}` is called")


def refuse_reflective_writes(nodes: list[Node], names: Names, name: str, literals_are_checked: bool = False) -> None:
    """Refuse calls of Object.assign and its like that may set the property `name`."""
    for method, arguments, call in _writer_calls(nodes, names):
        target, rest = arguments[0], arguments[1:]
        if method == "setPrototypeOf" or target.type == "spread_element":
            writes = True
        elif method not in ("assign", "defineProperties"):
            writes = any(names.may_equal(key, name) for key in rest[:1])
        elif method == "assign" and (target.type == "object" or names.is_scratch(target)):
            # A new object, so this is a spread: later sources replace what earlier ones hold.
            holders = [
                at for at, source in enumerate(arguments) if _holds(names.constant(source) or source, name, names)
            ]
            writes = (
                literals_are_checked
                and bool(holders)
                and any(_is_opaque(source) for source in arguments[holders[-1] + 1 :])
            )
        else:
            checked = literals_are_checked and method == "assign"
            writes = any(_is_opaque(source) or (not checked and _holds(source, name, names)) for source in rest)
        if writes:
            raise call.unproven(f"may write to `{name}`")


def entries(nodes: list[Node], names: Names, name: str) -> Iterator[Node]:
    """The values of `[name, value]` pairs, in a file that makes objects of such pairs."""
    if any(node.type in ACCESSES and names.key(node) == "fromEntries" for node in nodes):
        for node in nodes:
            if node.type == "array" and len(node.children) == 2 and names.string(node.children[0]) == name:
                yield node.children[1]


def _global(node: Node, names: Names) -> str | None:
    if node.type in NAMES:
        return node.name
    if node.type in ACCESSES and (owner := node.get("object")) and owner.type in NAMES:
        return names.key(node) if owner.name in _GLOBAL_OBJECTS else None
    return None


def _is_plain_use(node: Node, name: str, names: Names) -> bool:
    parent = node.parent or node
    if node.role == "object":
        method = names.key(parent)
        return method is not None and (method not in _WRITERS[name] or parent.role == "function")
    return node.role in ("function", "constructor") or bool({"instanceof", "===", "!==", "=="} & set(parent.tokens))


def _writer_calls(nodes: list[Node], names: Names) -> Iterator[tuple[str, list[Node], Node]]:
    for call in nodes:
        callee, arguments = call.get("function"), call.get("arguments")
        if callee and arguments and arguments.children and (owner := callee.get("object")):
            method = names.key(callee)
            if method and method in _WRITERS.get(_global(owner, names) or "", ()):
                yield method, arguments.children, call


def _is_opaque(source: Node) -> bool:
    return source.type != "object" or any(member.type == "spread_element" for member in source.children)


def _holds(source: Node, name: str, names: Names) -> bool:
    members = [member for member in source.children if member.type != "spread_element" and source.type == "object"]
    return any(names.may_spell(member.get("key", "name") or member, name) for member in members)
