"""Finds prompt builders in Python source, without running it."""

import ast
import re
import warnings
from collections.abc import Iterator

from storygate.scaffold.candidate import FLAG, ITEM, NUMBER, Candidate, Use

Function = ast.FunctionDef | ast.AsyncFunctionDef
_BY_ANNOTATION = {"int": NUMBER, "float": NUMBER, "bool": FLAG, "list": ITEM, "sequence": ITEM, "iterable": ITEM}


def python_candidates(path: str, source: str) -> Iterator[tuple[Candidate, str]]:
    """Each top-level function and text constant, with its own source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in tree.body:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield _function(path, node), ast.unparse(node)
            case ast.Assign(targets=[ast.Name(name)], value=value) | ast.AnnAssign(ast.Name(name), value=value):
                if isinstance(value, ast.Constant) and isinstance(value.value, str):
                    fields = [(field,) for field in re.findall(r"(?<!\{)\{([A-Za-z_]\w*)\}", value.value)]
                    yield Candidate("constant", path, list(fields), name), value.value


def _function(path: str, function: Function) -> Candidate:
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    positional = positional[: len(positional) - len(signature.defaults)] or positional[:1]
    keywords = [arg for arg, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if not default]
    known: dict[str, Use] = {arg.arg: (arg.arg,) for arg in positional + keywords}
    uses, objects = list(known.values()), set()
    for arg in positional + keywords:
        outermost = re.match(r"\w*", ast.unparse(arg.annotation).lower() if arg.annotation else "")
        if outermost and outermost[0] in _BY_ANNOTATION:
            uses.append((arg.arg, _BY_ANNOTATION[outermost[0]]))
    called = {node.func for node in ast.walk(function) if isinstance(node, ast.Call)}
    for node in ast.walk(function):
        if isinstance(node, ast.For | ast.comprehension) and (source := _use(node.iter, known)):
            uses.append((*source, ITEM))
            if isinstance(node.target, ast.Name):
                known[node.target.id] = (*source, ITEM)
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(attr="join"), [listed]) if use := _use(listed, known):
                uses.append((*use, ITEM))
            case ast.BinOp(left, _, ast.Constant(int() | float())) | ast.Compare(left, _, [ast.Constant(int())]) if (
                use := _use(left, known)
            ):
                uses.append((*use, NUMBER))
            case ast.expr() if node not in called and (use := _use(node, known)):
                uses.append(use)
                if isinstance(node, ast.Attribute):
                    objects.add(use[0])
    only = positional[0].arg if len(positional) == 1 and not keywords else None
    reads_keys = any(use[1:2] and use[1] not in (ITEM, NUMBER, FLAG) for use in uses)
    if only and not objects and (reads_keys or only == "case"):
        return Candidate("function", path, [use[1:] for use in uses if use[1:]], function.name)

    def value(name: str) -> str:
        return f'as_object(case["{name}"])' if name in objects else f'case["{name}"]'

    arguments = [value(arg.arg) for arg in positional] + [f"{arg.arg}={value(arg.arg)}" for arg in keywords]
    call = "await " if isinstance(function, ast.AsyncFunctionDef) else ""
    return Candidate("function", path, uses, function.name, f"{call}{function.name}({', '.join(arguments)})")


def _use(node: ast.AST, known: dict[str, Use]) -> Use | None:
    match node:
        case ast.Name(name):
            return known.get(name)
        case (
            ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(key)), *_])
            | ast.Subscript(owner, ast.Constant(str(key)))
            | ast.Attribute(owner, key)
        ):
            return (*start, key) if (start := _use(owner, known)) else None
    return None
