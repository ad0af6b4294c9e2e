"""What a TypeScript or JavaScript function reads of its parameters."""

import re
from collections import ChainMap
from collections.abc import Iterator

from storygate.graders.checks.tracing.syntax import Node
from storygate.scaffold.shape import FLAG, ITEM, NUMBER, TEXT, Use, fixed

FUNCTIONS = (
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function_declaration", "generator_function"),
)
_LIST_METHODS = ("map", "join", "filter", "forEach", "flatMap", "reduce", "some", "every", "find")
_SIMPLE_TYPES = {"string": TEXT, "number": NUMBER, "boolean": FLAG}
# The parser leaves types out, so `name: type` is read from the text.
_DECLARED = re.compile(r"""\b(\w+)\??:\s*(?:(string|number|boolean)\b(?!\[)|(\w+\[\]|Array<)|["']([\w-]+)["']\s*\|)""")
_UI_MESSAGES = ("convertToModelMessages", "createAgentUIStreamResponse")


def walk(node: Node) -> Iterator[Node]:
    """In source order."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


class Parameters:
    def __init__(self, function: Node, nodes: list[Node], types: dict[str, str]) -> None:
        """`types` are those that its file declares, by name."""
        self.names: list[str] = []
        self.given: list[str] = []
        self.uses: list[Use] = []
        self.known: dict[str, Use] = {}  # the names that stand for a parameter, or a part of one
        for number, parameter in enumerate(_parameters_of(function), 1):
            pattern = parameter.get("pattern", "left") or parameter
            name = pattern.text if pattern.type == "identifier" else f"options{number}"
            is_optional = parameter.type == "optional_parameter" or parameter.get("value", "right") is not None
            is_first = number == 1 and not function.text.startswith("constructor")
            if (is_first or not is_optional) and self.given == self.names:
                self.given.append(name)
            self.names.append(name)
            self._bind(pattern, (name,))
        self.is_handler = bool(re.match(r"_?req(uest)?,_?res(ponse)?\b", ",".join(self.names)))  # as in Express
        if self.is_handler:
            self.given = self.names[:1]
        for node in nodes:
            if use := self.use_of(node):
                self._note(node, use)
        declared = ChainMap(declared_types(function.text), types)
        self.uses += [(*use, declared[use[-1]]) for use in self.uses if use[-1] in declared]

    def use_of(self, node: Node) -> Use | None:
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self.known.get(node.text)
        if node.type == "await_expression":
            return self.use_of(node.children[0])
        if node.type == "call_expression":  # a web request's body stands for the request
            called = node.get("function")
            use = self.use_of(called) if called else None
            return use[:-1] if use and use[1:] == ("json",) else None
        owner, key = node.get("object"), node.get("property", "index")
        if owner and key and self._is_request(owner) and key.text != "body":
            return None
        if owner and key and key.type in ("property_identifier", "string") and (start := self.use_of(owner)):
            return start if self._is_request(owner) else (*start, key.text.strip("'\""))
        return None

    def _is_request(self, node: Node) -> bool:
        """Of a handler's request, a case fills the body alone."""
        return self.is_handler and node.text == self.names[0]

    def _note(self, node: Node, use: Use) -> None:
        parent = node.parent or node
        if node.role == "function":
            if len(use) > 1 and use[-1] in _LIST_METHODS:
                self.uses.append((*use[:-1], ITEM))
                for callback in parent.children[-1].children[:1]:
                    for item in _parameters_of(callback)[:1]:
                        self._bind(item.get("pattern") or item, (*use[:-1], ITEM))
        elif parent.type == "for_in_statement" and node.role == "right":
            self._bind(parent.get("left"), (*use, ITEM))
        elif parent.type == "variable_declarator" and node.role == "value":
            self._bind(parent.get("name"), use)
        elif parent.type == "arguments" and parent.parent and parent.parent.children[0].text in _UI_MESSAGES:
            self.uses.append((*use, ITEM, "parts"))
        elif use[-1] not in ("length", "signal", "headers"):
            numeric = parent.type == "binary_expression" and {"*", "/", "-", "<", ">", "<=", ">="} & set(parent.tokens)
            self.uses.append((*use, NUMBER) if numeric else use)

    def _bind(self, pattern: Node | None, use: Use) -> None:
        if pattern is None:
            return
        if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            self.known[pattern.text] = use
            self.uses.append(use)
        elif pattern.type == "object_pattern":
            # A property with a default needs no field.
            for part in pattern.children:
                if part.type in ("pair_pattern", "shorthand_property_identifier_pattern"):
                    self._bind(part.get("value") or part, (*use, (part.get("key") or part).text.strip("'\"")))


def _parameters_of(function: Node) -> list[Node]:
    listed = function.get("parameters")
    return listed.children if listed else [child for child in function.children if child.role == "parameter"]


def declared_types(text: str) -> dict[str, str]:
    return {
        name: _SIMPLE_TYPES[simple] if simple else ITEM if listed else fixed(choice)
        for name, simple, listed, choice in _DECLARED.findall(text)
    }
