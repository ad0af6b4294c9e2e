"""Every value that a file gives to one property, however it spells the property."""

from collections.abc import Iterator

from storygate.graders.checks.tracing.names import NAMES, Names
from storygate.graders.checks.tracing.reflection import entries, refuse_reflective_writes
from storygate.graders.checks.tracing.syntax import Node

_JSX_TAGS = ("jsx_opening_element", "jsx_self_closing_element")
_MODIFIERS = ("accessibility_modifier", "override_modifier")


def values_of(name: str, nodes: list[Node], names: Names) -> Iterator[Node]:
    """Raises Unproven where the property is set to no one expression."""
    for node in nodes:
        if node.type in ("object", "class_body", "enum_body", *_JSX_TAGS):
            yield from _members(node, name, names)
        elif (bound := _property_by_declaration(node)) and name in bound:
            yield bound[name]
    for target in names.property_writes:
        if names.key(target) != name and (not names.may_spell(target, name) or names.is_scratch(target.get("object"))):
            continue
        write = target.parent or target
        value = write.get("right") if write.type == "assignment_expression" else None
        if value is None or names.key(target) is None:
            raise write.unproven(f"may write to `{name}`")
        yield value
    yield from entries(nodes, names, name)
    refuse_reflective_writes(nodes, names, name, literals_are_checked=True)


def _members(holder: Node, name: str, names: Names) -> Iterator[Node]:
    given, spread, computed = False, None, None
    for member in holder.children:
        if holder.type in _JSX_TAGS and member.role != "attribute":
            continue
        if member.type in ("spread_element", "jsx_expression"):
            spread = member if given and not _lacks(member, name, names) else spread
        elif (key := _key(member)) and names.key(key) == name:
            given, spread, computed = True, None, None
            yield _value(member, name)
        elif key and names.may_spell(key, name):
            computed = member
    if doubtful := spread or computed:
        raise doubtful.unproven(f"may set `{name}` to anything")


def _key(member: Node) -> Node | None:
    if member.type == "jsx_attribute":
        return member.children[0]
    if member.type in ("shorthand_property_identifier", "property_identifier", "string"):
        return member
    if "declare" in member.tokens or "abstract" in member.tokens:
        return None
    return member.get("key", "name", "property")


def _value(member: Node, name: str) -> Node:
    if member.type == "shorthand_property_identifier":
        return member
    if member.type == "jsx_attribute":
        value = member.children[-1]
        return value.children[0] if value.type == "jsx_expression" and value.children else member
    if found := member.get("value"):
        return found
    raise member.unproven(f"defines `{name}` without a value that can be traced")


def _lacks(spread: Node, name: str, names: Names) -> bool:
    """Whether a spread can only bring in object literals, whose own keys are checked where they stand."""
    waiting, followed = list(spread.children), set()
    while waiting:
        node = waiting.pop()
        if node.type == "object":
            waiting += [member for member in node.children if member.type == "spread_element"]
        elif node.type == "spread_element":
            waiting += node.children
        elif node.type == "ternary_expression":
            waiting += node.children[1:]
        elif node.type == "binary_expression" and "&&" in node.tokens:
            waiting.append(node.children[-1])
        elif node.type in NAMES and node.name not in followed and (value := names.constant(node)):
            followed.add(node.name)
            waiting.append(value)
        elif node.type not in ("null", "undefined"):
            return False
    return True


def _property_by_declaration(node: Node) -> dict[str, Node]:
    """TypeScript makes properties of marked constructor parameters and of a namespace's exports."""
    parent = node.parent or node
    if node.type in ("required_parameter", "optional_parameter"):
        marked = "readonly" in node.tokens or any(child.type in _MODIFIERS for child in node.children)
        pattern = node.get("pattern")
        return {pattern.name: pattern} if marked and pattern else {}
    if node.type == "export_statement" and parent.type == "statement_block" and (declared := node.get("declaration")):
        found = filter(None, (part.get("name") for part in [declared, *declared.children]))
        return {name.name: name for name in found}
    return {}
