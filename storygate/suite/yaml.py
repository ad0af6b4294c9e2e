"""YAML 1.2 as plain data, with the line of every key, and limits that aliases can't get round."""

import functools
import warnings
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from storygate.errors import StorygateError
from storygate.suite.checks import KEPT_AS_TYPED
from storygate.suite.text import slip_in
from storygate.suite.values import Record, scalar

MAX_CASES = 10_000
MAX_DEPTH = 50
MAX_VALUES = 500_000
MAX_YAML_CHARACTERS = 5_000_000

Location = tuple[str | int, ...]
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


@dataclass
class Document:
    name: str
    value: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def line(self, location: Location) -> int:
        """The line of the deepest part of `location` that the file has."""
        found: Location = ()
        for part in location:
            if (*found, part) in self.lines:
                found = (*found, part)
        return self.lines.get(found, 1)


def too_many_cases(name: str) -> StorygateError:
    return StorygateError(f"{name} holds more than {MAX_CASES:,} cases, the limit. Split it into suites.")


def too_deep(place: str) -> StorygateError:
    return StorygateError(f"{place}: nesting goes past the limit of {MAX_DEPTH} levels. Flatten it.")


class _TooManyCases(Exception):
    pass


class _CaseCounter(Composer):
    """Stops at the first case past the limit, because parsing YAML is slow."""

    _under_cases = False

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.depth == 1:
            self._under_cases = isinstance(index, Node) and index.value == "cases"
        if isinstance(index, int) and index >= MAX_CASES and self.depth == 1 + self._under_cases:
            raise _TooManyCases
        return super().compose_node(parent, index)


class _Reader:
    def __init__(self, name: str, holds_cases: bool) -> None:
        self.document = Document(name)
        self.holds_cases = holds_cases
        self.yaml = YAML(typ="safe", pure=True)
        if holds_cases:
            self.yaml.Composer = _CaseCounter
        self.values = self.characters = 0

    def place(self, node: Node) -> str:
        return f"{self.document.name}, line {node.start_mark.line + 1}"

    def refuse(self, node: Node, problem: str) -> StorygateError:
        return StorygateError(f"{self.place(node)}: {problem}")

    def read(self, node: Node, at: Location) -> Any:
        self.values += 1
        self.characters += len(node.value)
        if len(at) > MAX_DEPTH:
            raise too_deep(self.place(node))
        if self.values > MAX_VALUES or self.characters > 4 * MAX_YAML_CHARACTERS:
            raise self.refuse(node, "with its aliases expanded, the file is past the size limit. Use fewer aliases.")
        self.document.lines.setdefault(at, node.start_mark.line + 1)
        if isinstance(node, SequenceNode):
            return [self.read(item, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self.mapping(node, at)
        if str(node.tag).startswith("!"):
            raise self.refuse(node, f"the tag {node.tag} means nothing here. Put text that starts with ! in quotes.")
        if node.tag not in _TYPED:
            return node.value
        in_a_case = self.holds_cases and at and (isinstance(at[0], int) or at[0] == "cases")
        in_an_answer = at[:1] == ("axes",) and at[2:3] == ("checks",) and not KEPT_AS_TYPED.isdisjoint(at[4:6])
        if (in_a_case or in_an_answer) and node.tag != "tag:yaml.org,2002:null":
            return scalar(node.value)
        return self.yaml.constructor.construct_object(node)

    def mapping(self, node: MappingNode, at: Location) -> Record:
        own, merged = Record(), Record()
        for key, value in node.value:
            if not isinstance(key.value, str):
                raise self.refuse(key, "a key must be plain text. Put a value that starts with { in quotes.")
            if key.tag == "tag:yaml.org,2002:merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise self.refuse(key, "<< merges mappings only.")
                    merged = self.read(source, (*at, "<<")).overlaid(merged)
                continue
            if key.value in own:
                raise self.refuse(key, f"`{key.value}` is given twice. Remove one.")
            self.document.lines[*at, key.value] = key.start_mark.line + 1
            own[key.value] = self.read(value, (*at, key.value))
            if isinstance(own[key.value], bool):
                own.spellings[key.value] = value.value
        return merged.overlaid(own) if merged else own


@functools.lru_cache(maxsize=8)  # base and head mostly hold the same text
def parse_yaml(name: str, text: str, *, holds_cases: bool = False) -> Document:
    """With `holds_cases`, a list at the top or under `cases` is one of cases, whose values stay as typed."""
    if len(text) > MAX_YAML_CHARACTERS:
        raise StorygateError(f"{name} is past the limit of 5 MB for YAML. Keep large cases in a .jsonl file.")
    reader = _Reader(name, holds_cases)
    try:
        with warnings.catch_warnings(action="ignore"):
            roots = [root for root in reader.yaml.compose_all(text) if root.value != ""]
            if len(roots) > 1:
                raise reader.refuse(roots[1], "a second document starts here. Remove the --- above it.")
            reader.document.value = reader.read(roots[0], ()) if roots else None
    except _TooManyCases:
        raise too_many_cases(name) from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        advice = "Indent with spaces, not tabs." if "\\t" in str(error.problem) else "Check indentation and quotes."
        # The parser often notices one line late.
        nearby = text.split("\n")[max(0, mark.line - 1) : mark.line + 1]
        advice = next(filter(None, map(slip_in, nearby)), advice)
        raise StorygateError(f"{name}, line {mark.line + 1}: not valid YAML: {error.problem}. {advice}") from None
    except (YAMLError, ValueError, KeyError) as error:
        raise StorygateError(f"{name} is not valid YAML: {error}") from None
    except RecursionError:
        raise too_deep(name) from None
    return reader.document
