"""Every place where a file binds a name or writes to something."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from storygate.graders.checks.tracing.syntax import Node, unescape

NAMES = frozenset(
    {"identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
ACCESSES = frozenset({"member_expression", "subscript_expression"})
_NAMED = frozenset(
    {"function_declaration", "function_expression", "generator_function_declaration", "generator_function"}
    | {"class_declaration", "class", "abstract_class_declaration", "enum_declaration", "variable_declarator"}
)
_LISTS = frozenset({"object_pattern", "array_pattern", "rest_pattern", "object", "array", "spread_element"})
_DECLARING = frozenset({"var", "let", "const", "using"})
_ARITHMETIC = frozenset({"-", "*", "/", "%", "**", "|", "&", "^", "<<", ">>", ">>>", "~"})
_LONGEST_KEY_EXPRESSION = 20


def targets(pattern: Node | None) -> Iterator[Node]:
    """The names and properties that a pattern assigns to. Its keys and default values are not among them."""
    waiting = [pattern]
    while waiting:
        if (node := waiting.pop()) is None:
            continue
        if node.type in _LISTS:
            waiting += node.children
        elif node.type in ("pair_pattern", "pair"):
            waiting.append(node.get("value"))
        elif node.type in ("assignment_pattern", "object_assignment_pattern", "assignment_expression"):
            waiting.append(node.get("left"))
        elif node.type in ("required_parameter", "optional_parameter"):
            waiting.append(node.get("pattern"))
        else:
            yield node


def _bound(node: Node) -> list[Node | None]:
    match node.type:
        case kind if kind in _NAMED:
            return [node.get("name")]
        case "formal_parameters":
            return list(node.children)
        case "arrow_function" | "catch_clause":
            return [node.get("parameter")]
        case "for_in_statement" if _DECLARING.intersection(node.tokens):
            return [node.get("left")]
        case "import_specifier":
            return [node.get("alias") or node.get("name")]
        case "import_clause" | "namespace_import" | "import_require_clause" | "import_alias":
            return [child for child in node.children[:1] if child.type == "identifier"]
        case "internal_module" | "module":
            parts: list[Node | None] = []
            name = node.get("name")
            while name and name.children and name.type != "string":
                parts.append(name.children[-1])
                name = name.children[0]
            return [*parts, name]
        case "enum_body":
            return [member.get("name") or member for member in node.children]
    return []


def _written(node: Node) -> Node | None:
    match node.type:
        case "assignment_expression" | "augmented_assignment_expression":
            return node.get("left")
        case "for_in_statement" if not _DECLARING.intersection(node.tokens):
            return node.get("left")
        case "update_expression":
            return node.get("argument")
        case "unary_expression" if "delete" in node.tokens:
            return node.get("argument")
    return None


class Names:
    """Everything goes by name, never by scope."""

    def __init__(self, nodes: list[Node], roots: Iterable[str]) -> None:
        self.bindings: dict[str, list[Node]] = defaultdict(list)
        self.writes: dict[str, list[Node]] = defaultdict(list)
        self.property_writes: list[Node] = []
        self._mentions: dict[str, list[Node]] = defaultdict(list)
        self._contained: dict[str, bool] = dict.fromkeys(roots, False)
        for node in nodes:
            if node.type in NAMES:
                self._mentions[node.name].append(node)
            for name in (name for pattern in _bound(node) for name in targets(pattern)):
                self.bindings[name.name.strip("'\"")].append(name)
            for target in targets(_written(node)):
                if target.type in ACCESSES:
                    self.property_writes.append(target)
                elif target.type in NAMES:
                    self.writes[target.name].append(target)
                else:
                    raise target.unproven("is a syntax error: it can't be assigned to")

    def constant(self, name: Node) -> Node | None:
        """What a name is set to, when its only binding is a plain const and nothing writes to it."""
        if name.type not in NAMES or len(found := self.bindings[name.name]) != 1 or self.writes[name.name]:
            return None
        declarator = found[0].parent
        if declarator and declarator.parent and declarator.type == "variable_declarator":
            return declarator.get("value") if "const" in declarator.parent.tokens else None
        return None

    def key(self, node: Node | None) -> str | None:
        """The property that an access reads, or that a key in an object or class spells. None when it isn't fixed."""
        if node is None:
            return None
        if node.type == "member_expression":
            return self.key(node.get("property"))
        if node.type == "subscript_expression":
            return self.string(node.get("index"))
        if node.type == "computed_property_name":
            return self.string(node.children[0])
        return self.string(node) if node.type == "string" else node.name

    def may_spell(self, node: Node, name: str) -> bool:
        """Whether an access or a key could be the property `name`."""
        if (key := self.key(node)) is not None:
            return key == name
        return self.may_equal(node.get("index") or node.children[0], name)

    def may_equal(self, node: Node, name: str) -> bool:
        if (text := self.string(node)) is not None:
            return text == name
        if node.type in ("binary_expression", "unary_expression") and _ARITHMETIC.intersection(node.tokens):
            return name.isdigit()
        if node.type == "member_expression" and node.text in ("Symbol.iterator", "Symbol.asyncIterator"):
            return bool(self.bindings["Symbol"])
        if node.type == "template_string" or (node.type == "binary_expression" and "+" in node.tokens):
            first, last = (self.string(node.children[end]) or "" for end in (0, -1))
            return name.startswith(first) and name.endswith(last)
        return True

    def string(self, node: Node | None) -> str | None:
        """The text of an expression made of literals and consts alone."""
        text, waiting = "", [node]
        for _ in range(_LONGEST_KEY_EXPRESSION):
            if not waiting:
                return text
            if (node := waiting.pop()) is None:
                return None
            if node.type == "string":
                text += unescape(node.text[1:-1])
            elif node.type in ("string_fragment", "escape_sequence", "number"):
                text += node.name
            elif node.type.startswith("template_") or (node.type == "binary_expression" and "+" in node.tokens):
                waiting += reversed(node.children)
            else:
                waiting.append(self.constant(node))
        return None

    def is_scratch(self, name: Node | None) -> bool:
        """Whether this names a new array, or a new object that nothing else can get hold of, such as a tally."""
        if name is None or (value := self.constant(name)) is None:
            return False
        if name.name not in self._contained:
            uses = (use for use in self._mentions[name.name] if use is not self.bindings[name.name][0])
            self._contained[name.name] = value.type == "array" or (
                value.type == "object" and all(use.role == "object" for use in uses)
            )
        return self._contained[name.name]
