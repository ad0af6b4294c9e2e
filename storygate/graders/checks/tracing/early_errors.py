"""Syntax errors that the language has and tree-sitter's forgiving grammars let through."""

from storygate.graders.checks.tracing.names import NAMES, targets
from storygate.graders.checks.tracing.syntax import Node

_RESERVED = frozenset(
    {"break", "case", "catch", "class", "const", "continue", "debugger", "default", "delete", "do", "else", "enum"}
    | {"export", "extends", "finally", "for", "function", "if", "in", "instanceof", "new", "return", "switch"}
    | {"throw", "try", "typeof", "var", "void", "while", "with"}
)
_ANY_WORD = ("import_specifier", "export_specifier", "namespace_export", "jsx_")
_FUNCTIONS = ("function", "generator_function", "arrow_function", "method_definition")


def refuse_early_errors(nodes: list[Node]) -> None:
    in_function: set[Node] = set()
    for node in nodes:
        if node.parent in in_function or node.type.startswith(_FUNCTIONS):
            in_function.add(node)
        if node.type == "return_statement" and node not in in_function:
            raise node.unproven("is a syntax error: it is outside any function")
        if why := _why(node):
            raise node.unproven(f"is a syntax error: {why}")


def _why(node: Node) -> str | None:
    parent = node.parent or node
    match node.type:
        case "identifier" | "shorthand_property_identifier" if node.text in _RESERVED:
            return None if parent.type.startswith(_ANY_WORD) else "the word is reserved"
        case "variable_declarator" if "const" in parent.tokens and not node.get("value"):
            return None if (parent.parent or parent).type == "ambient_declaration" else "a const needs a value"
        case "try_statement" if not node.get("handler", "finalizer"):
            return "it needs a catch or a finally"
        case "jsx_element":
            opened, closed = (tag.get("name") for tag in (node.children[0], node.children[-1]))
            return None if (opened and opened.text) == (closed and closed.text) else "its tags don't match"
        case "program" | "statement_block":
            declared = [
                name.name
                for statement in node.children
                if statement.type == "lexical_declaration"
                for declarator in statement.children
                for name in targets(declarator.get("name"))
                if name.type in NAMES
            ]
            return "a name is declared twice in it" if len(set(declared)) < len(declared) else None
    return None
