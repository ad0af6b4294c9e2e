"""What a prompt file reads of a case."""

import contextlib
import posixpath
from collections.abc import Callable, Iterator

from jinja2 import Environment, TemplateError, meta, nodes

from storygate.scaffold.shape import ITEM, NUMBER, Use
from storygate.suite.slots import slots

_LIST_FILTERS = ("join", "first", "last", "sort", "map", "unique", "list")
_ARITHMETIC = (nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Sub)


def template_uses(path: str, read: Callable[[str], str]) -> list[Use]:
    """Its Jinja fields, or else its `{field}` slots."""
    with contextlib.suppress(TemplateError, RecursionError):
        if uses := _template_uses(path, read, set(), {}):
            return uses
    names = [(slot["name"].strip(), *filter(None, slot["keys"].split("."))) for slot in slots(read(path))]
    return [use for use in names if all(step.isidentifier() for step in use)]


def _template_uses(path: str, read: Callable[[str], str], seen: set[str], outer: dict[str, Use]) -> list[Use]:
    seen.add(path)
    tree = Environment().parse(read(path))
    known = {name: (name,) for name in meta.find_undeclared_variables(tree)} | outer
    for loop in tree.find_all(nodes.For):
        if isinstance(loop.target, nodes.Name) and (source := _use(loop.iter, known)):
            known[loop.target.name] = (*source, ITEM)
    uses = list(_uses(tree, known))
    for name in filter(None, meta.find_referenced_templates(tree)):
        for included in (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)), name):
            if included not in seen:
                uses += _template_uses(included, read, seen, known)
    return uses


def _uses(node: nodes.Node, known: dict[str, Use]) -> Iterator[Use]:
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        owner = _use(node.node.node, known)
        if owner and node.node.attr in ("items", "keys", "values"):
            yield (*owner, "example")
        for part in (node.node.node, *node.args):
            yield from _uses(part, known)
    elif use := _use(node, known):
        yield use
    else:
        listed = node.iter if isinstance(node, nodes.For) else None
        if isinstance(node, nodes.Filter) and node.name in _LIST_FILTERS:
            listed = node.node
        if use := _use(listed, known):
            yield (*use, ITEM)
        parts = list(node.iter_child_nodes())
        operands = [part.expr if isinstance(part, nodes.Operand) else part for part in parts]
        numeric = isinstance(node, _ARITHMETIC) or (
            isinstance(node, nodes.Compare | nodes.Add)
            and any(isinstance(part, nodes.Const) and type(part.value) in (int, float) for part in operands)
        )
        for operand in operands:
            if numeric and (use := _use(operand, known)):
                yield (*use, NUMBER)
            yield from _uses(operand, known)


def _use(node: nodes.Node | None, known: dict[str, Use]) -> Use | None:
    match node:
        case nodes.Name(name=name):
            return known.get(name)
        case nodes.Getattr(node=owner, attr=key) | nodes.Getitem(node=owner, arg=nodes.Const(value=str(key))):
            return (*start, key) if (start := _use(owner, known)) else None
        case nodes.Getitem(node=owner, arg=nodes.Const(value=int())):
            return (*start, ITEM) if (start := _use(owner, known)) else None
    return None
