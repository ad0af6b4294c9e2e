"""The rule: every value of the property is a listed path, or a const set directly to one, and nothing can swap it."""

import asyncio
import re
from collections.abc import Sequence

from storygate.errors import StorygateError
from storygate.graders.checks.fault import Fault
from storygate.graders.checks.tracing.early_errors import refuse_early_errors
from storygate.graders.checks.tracing.names import ACCESSES, NAMES, Names
from storygate.graders.checks.tracing.reflection import refuse_dynamic_code, refuse_reflective_writes
from storygate.graders.checks.tracing.syntax import Node, Unproven, parse
from storygate.graders.checks.tracing.values import values_of
from storygate.targets.trace import Trace

_PATH = re.compile(r"(?!this\b)(?!\d)[\w$]+(\.(?!\d)[\w$]+)*")


class TraceTest:
    def __init__(self, property: str, paths: Sequence[str], file: str | None) -> None:
        self._listed = " or ".join(paths)
        for path in paths:
            if not _PATH.fullmatch(path):
                raise StorygateError(
                    f"`{path}` can't be traced. Give `traces_to` a variable and its properties, such as user.handle."
                )
        self._property, self._file = property, file
        self._paths = {tuple(path.split(".")) for path in paths}

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        return await asyncio.to_thread(self.trace, text)

    def trace(self, source: str) -> Fault | None:
        try:
            self._prove(parse(source, self._file))
        except Unproven as unproven:
            return unproven.fault
        return None

    def _prove(self, nodes: list[Node]) -> None:
        refuse_early_errors(nodes)
        names = Names(nodes, roots=(path[0] for path in self._paths))
        used = {self._follow(value, names) for value in values_of(self._property, nodes, names)}
        if not used:
            raise Unproven(f"Nothing sets `{self._property}`.", None)
        refuse_dynamic_code(nodes, names)
        for step in sorted({step for path in used for step in path[1:]}):
            _refuse_writes(step, nodes, names)

    def _follow(self, value: Node, names: Names) -> tuple[str, ...]:
        path = _path(value, names)
        if path not in self._paths and value.type in NAMES:
            _require_fixed(value.name, value, names)
            path = _path(names.constant(value), names)
        if path not in self._paths:
            raise value.unproven(f"is given to `{self._property}`, but is not {self._listed}, or a const set to that")
        _require_fixed(path[0], value, names)
        return path


def _path(node: Node | None, names: Names) -> tuple[str, ...]:
    steps: list[str] = []
    while node and node.type in ACCESSES:
        if (key := names.key(node)) is None:
            return ()
        steps.append(key)
        node = node.get("object")
    return (node.name, *reversed(steps)) if node and node.type in NAMES else ()


def _require_fixed(name: str, use: Node, names: Names) -> None:
    bindings = names.bindings[name]
    if not bindings:
        raise Unproven(f"`{name}` is not bound anywhere in the file.", use.line)
    if len(bindings) > 1:
        reason = f"`{name}` is bound {len(bindings)} times, first on line {bindings[0].line}. It must be bound once."
        raise Unproven(reason, bindings[1].line)
    if writes := names.writes[name]:
        raise Unproven(f"`{name}` is written to.", writes[0].line)


def _refuse_writes(step: str, nodes: list[Node], names: Names) -> None:
    # On any object, because any object may be the root under another name.
    for target in names.property_writes:
        key = names.key(target)
        if key in (step, "__proto__") or (names.may_spell(target, step) and not names.is_scratch(target.get("object"))):
            raise Unproven(f"`{target.text[:80]}` is written to, which may change `{step}`.", target.line)
    refuse_reflective_writes(nodes, names, step)
