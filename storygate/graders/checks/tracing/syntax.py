"""The one door to tree-sitter: source in, and out a tree of the code that runs, without comments or types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import tree_sitter
import tree_sitter_javascript
import tree_sitter_typescript

from storygate.graders.checks.fault import Fault, excerpt

MOST_BYTES = 200_000
_GRAMMARS = {
    "js": tree_sitter_javascript.language,
    "ts": tree_sitter_typescript.language_typescript,
    "tsx": tree_sitter_typescript.language_tsx,
}
_BY_ENDING = {"js": "js", "jsx": "js", "mjs": "js", "cjs": "js", "ts": "ts", "mts": "ts", "cts": "ts", "tsx": "tsx"}
_ERASED = frozenset(
    {"comment", "type_annotation", "type_arguments", "type_parameters", "type_alias_declaration", "function_type"}
    | {"interface_declaration", "implements_clause", "function_signature", "method_signature", "index_signature"}
    | {"abstract_method_signature", "object_type", "constructor_type", "tuple_type", "type_query"}
    | {"type_predicate_annotation", "asserts_annotation"}
)
_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression", "type_assertion"}
)
# The grammars reject a bare & in JSX text and attributes. A | parses alike wherever else an & can stand.
_LONE_AMPERSAND = re.compile(rb"(?<![&|])&(?![&|])")
_ESCAPE = re.compile(
    r"\\(?:u\{([\da-fA-F]+)\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(\r\n|.))", re.DOTALL
)
_LETTERS = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True)) | dict.fromkeys(["\r\n", *"\r\n\u2028\u2029"], "")


class Unproven(Exception):
    def __init__(self, reason: str, line: int | None) -> None:
        self.fault = Fault(reason, line)


@dataclass(eq=False, slots=True, repr=False)
class Node:
    type: str
    role: str | None  # the grammar's name for its place in its parent
    parent: "Node | None"
    source: bytes
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)  # its own keywords and operators

    def get(self, *roles: str) -> "Node | None":
        return next((child for child in self.children if child.role in roles), None)

    @property
    def text(self) -> str:
        return self.source[self.start : self.end].decode(errors="replace")

    @property
    def name(self) -> str:
        return unescape(self.text)

    @property
    def line(self) -> int:
        return self.source.count(b"\n", 0, self.start) + 1

    def unproven(self, why: str) -> Unproven:
        return Unproven(f"`{excerpt(self.text)}` {why}.", self.line)


def unescape(text: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        if digits := escape[1] or escape[2] or escape[3]:
            return chr(min(int(digits, 16), 0x10FFFF))
        return chr(int(escape[4], 8)) if escape[4] else _LETTERS.get(escape[5], escape[5])

    return _ESCAPE.sub(meaning, text)


def parse(text: str, file: str | None) -> list[Node]:
    """Every node, in source order. Parentheses and type assertions give their place to what they wrap."""
    source = text.encode(errors="replace")
    if len(source) > MOST_BYTES:
        raise Unproven(f"It is larger than {MOST_BYTES // 1000} kB, the most that is parsed.", None)
    known = _BY_ENDING.get((file or "").rpartition(".")[2])
    errors = []
    for grammar in [known] if known else _GRAMMARS:
        parser = tree_sitter.Parser(_language(grammar))
        root = parser.parse(source).root_node
        if root.has_error and _LONE_AMPERSAND.search(source):
            root = parser.parse(_LONE_AMPERSAND.sub(b"|", source)).root_node
        if not root.has_error:
            return list(_convert(root, source))
        errors.append(_first_error(root))
    line = source.count(b"\n", 0, max(errors)) + 1
    raise Unproven(f"Syntax error in `{excerpt(text.split(chr(10))[line - 1])}`.", line)


@cache
def _language(grammar: str) -> tree_sitter.Language:
    return tree_sitter.Language(_GRAMMARS[grammar]())


def _first_error(node: tree_sitter.Node) -> int:
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node.start_byte


def _convert(root: tree_sitter.Node, source: bytes) -> Iterator[Node]:
    # A loop, so that nesting has no limit.
    waiting: list[tuple[tree_sitter.Node, str | None, Node | None]] = [(root, None, None)]
    while waiting:
        raw, role, parent = waiting.pop()
        node = Node(raw.type, role, parent, source, raw.start_byte, raw.end_byte)
        if raw.type == "html_comment" or (raw.type == "comment" and re.match("//.*[\r\u2028\u2029].*\\S", node.text)):
            raise node.unproven("is a comment to some engines and code to others")
        if raw.type in _ERASED:
            continue
        parts = list(_parts(raw))
        if raw.type in _WRAPPERS:
            inner = next(part for part, _ in parts if part.is_named and part.type not in _ERASED)
            waiting += [(part, None, parent) for part, _ in parts if part.is_extra]
            waiting.append((inner, role, parent))
            continue
        if parent:
            parent.children.append(node)
        node.tokens = [part.type for part, _ in parts if not part.is_named]
        waiting += [(part, place, node) for part, place in reversed(parts) if part.is_named]
        yield node


def _parts(node: tree_sitter.Node) -> Iterator[tuple[tree_sitter.Node, str | None]]:
    cursor = node.walk()
    more = cursor.goto_first_child()
    while more and (part := cursor.node):
        yield part, cursor.field_name
        more = cursor.goto_next_sibling()
