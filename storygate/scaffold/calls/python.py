"""Outlines a Python file."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from storygate.python_source import imports_in, parse_python
from storygate.scaffold.calls.outline import (
    ON_IMPORT,
    PROMPT_NAME,
    TYPE,
    UNNAMED,
    Call,
    Function,
    Import,
    Module,
    is_prose,
)
from storygate.scaffold.shape import FLAG, ITEM, MODEL_PARAMETER, NUMBER, TEXT, Use, fixed

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_SIMPLE_TYPES = {"str": TEXT, "int": NUMBER, "float": NUMBER, "bool": FLAG}
_FLASK_BODY = re.compile(r"\brequest\.(json\b(?!\()|get_json\()")
_CLIENTS = ("OpenAI", "Anthropic", "Client")
_LISTS = ("list", "List", "Sequence", "Iterable")


def outline_python(path: str, text: str) -> Module:
    """Raises SyntaxError for a file that doesn't parse."""
    if (tree := parse_python(text)) is None:
        raise SyntaxError(path)
    module = Module(path=path, text=text, imports=dict(_imports(path, tree)))
    lines = text.split("\n")
    loose: dict[str, list[ast.stmt]] = {ON_IMPORT: [], UNNAMED: []}
    for node in tree.body:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                module.functions.append(_function(path, node, lines, owner=None))
            case ast.ClassDef(name=name, body=body):
                methods = [part for part in body if isinstance(part, _Definition)]
                module.functions += [_function(path, method, lines, owner=name) for method in methods]
                module.bases[name] = [_dotted(base).rpartition(".")[2] for base in node.bases]
                module.types[name] = list(_class_uses(node))
            case ast.If(test=ast.Compare(left=ast.Name("__name__"))):
                loose[UNNAMED].append(node)
            case _:
                loose[ON_IMPORT].append(node)
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(made)) | ast.AnnAssign(ast.Name(name), _, ast.Call(made)):
                module.instances[name] = _dotted(made).rpartition(".")[2]
    for name, statements in loose.items():
        nodes = [node for statement in statements for node in ast.walk(statement)]
        source = "\n".join(_source(statement, lines) for statement in statements)
        module.functions.append(Function(path=path, name=name, text=source, calls=list(_calls(nodes, {}))))
    return module


def _imports(path: str, tree: ast.Module) -> Iterator[tuple[str, Import]]:
    for node in imports_in(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], Import(alias.name.replace(".", "/"), None)
        else:
            source = (node.module or "").replace(".", "/")
            if node.level:
                source = posixpath.normpath(posixpath.join("/", path, *[".."] * node.level, source))
            for alias in node.names:
                local = f"*{source}" if alias.name == "*" else alias.asname or alias.name
                yield local, Import(source, alias.name)


def _source(node: ast.stmt, lines: list[str]) -> str:
    return "\n".join(lines[node.lineno - 1 : node.end_lineno])


def _function(path: str, node: _Definition, lines: list[str], *, owner: str | None) -> Function:
    signature = node.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = [*[None] * (len(positional) - len(signature.defaults)), *signature.defaults, *signature.kw_defaults]
    parameters = list(zip([*positional, *signature.kwonlyargs], defaults, strict=True))
    if owner and "staticmethod" not in map(_dotted, node.decorator_list):
        parameters = parameters[1:]
    given = [parameter.arg for parameter, default in parameters if _needs_a_field(parameter, default)]
    if not given and node.name != "__init__":
        given = [parameter.arg for parameter, default in parameters[:1] if isinstance(default, ast.Constant | ast.Call)]

    nodes = [inner for statement in node.body for inner in ast.walk(statement)]
    known: dict[str, Use] = {parameter.arg: (parameter.arg,) for parameter, _ in parameters}
    text = _source(node, lines)
    if takes_body := "request" not in known and bool(_FLASK_BODY.search(text)):
        given, known = ["request"], known | {"request": ("request",)}
    return Function(
        path=path,
        name=f"{owner}.{node.name}" if owner else node.name,
        text=text,
        parameters=[parameter.arg for parameter, _ in parameters],
        given=given,
        uses=[*(_parameter_use(parameter) for parameter, _ in parameters), *_uses(nodes, known)],
        calls=list(_calls(nodes, known)),
        returns=_has_output(nodes),
        takes_body=takes_body,
        exported_as=owner or node.name,
    )


def _has_output(nodes: list[ast.AST]) -> bool:
    """Whether it returns something computed, or picks among constants as a classifier does."""
    on_failure = {part for node in nodes if isinstance(node, ast.ExceptHandler) for part in ast.walk(node)}
    exits = [node for node in nodes if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom)]
    values = [node.value for node in exits if node.value and node not in on_failure]
    is_computed = any(isinstance(part, ast.Name) for value in values for part in ast.walk(value))
    return is_computed or len(set(map(ast.unparse, values))) > 1


def _needs_a_field(parameter: ast.arg, default: ast.expr | None) -> bool:
    """The gate makes a client or a FastAPI dependency itself."""
    kind = ast.unparse(parameter.annotation) if parameter.annotation else ""
    return _is_required(default) and not kind.endswith(_CLIENTS) and "Depends(" not in kind


def _parameter_use(parameter: ast.arg) -> Use:
    may_be_none = parameter.annotation and re.search(r"\b(None|Optional)\b", ast.unparse(parameter.annotation))
    if may_be_none and MODEL_PARAMETER.fullmatch(parameter.arg):
        return parameter.arg, fixed(None)  # which leaves the choice to the app
    return parameter.arg, *_declared(parameter.annotation)


def _is_required(default: ast.expr | None) -> bool:
    """pydantic's `Field(...)` and FastAPI's `Form(...)` look like defaults, and may give none."""
    match default:
        case ast.Call(func, args, keywords) if _dotted(func).endswith(("Field", "Form", "Body", "Query")):
            has_default = any((keyword.arg or "").startswith("default") for keyword in keywords)
            return not has_default and (not args or ast.unparse(args[0]) == "...")
    return default is None


def _declared(annotation: ast.expr | None) -> Use:
    match annotation:
        case ast.BinOp(left):
            return _declared(left)
        case ast.Subscript(outer, inner):
            first = inner.elts[0] if isinstance(inner, ast.Tuple) and inner.elts else inner
            kind = _dotted(outer).rpartition(".")[2]
            if kind == "Literal" and isinstance(first, ast.Constant) and isinstance(first.value, str | int):
                return (fixed(first.value),)
            if kind in _LISTS:
                return (ITEM, *_declared(first))
            return _declared(first) if kind in ("Optional", "Union", "Annotated", "Required") else ()
        case ast.Name() | ast.Attribute():
            kind = _dotted(annotation).rpartition(".")[2]
            return (ITEM if kind in _LISTS else _SIMPLE_TYPES.get(kind, TYPE + kind),)
    return ()


def _class_uses(node: ast.ClassDef) -> Iterator[Use]:
    """A record's required fields, or an enumeration's values."""
    if any(_dotted(base).endswith("Enum") for base in node.bases):
        for member in node.body:
            match member:
                case ast.Assign(value=ast.Constant(str() | int() as value)):
                    yield (fixed(value),)
        return
    fields = [part for part in node.body if isinstance(part, ast.AnnAssign)]
    for part in [part for part in fields if _is_required(part.value)] or fields[:1]:
        yield (_dotted(part.target), *_declared(part.annotation))


def _uses(nodes: list[ast.AST], known: dict[str, Use]) -> Iterator[Use]:
    """What the code reads of its parameters. Names that stand for a part of one are added to `known`."""
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        match node:
            case ast.For(target, listed) | ast.comprehension(target, listed) if use := _use(listed, known):
                yield (*use, ITEM)
                if isinstance(target, ast.Name):
                    known.setdefault(target.id, (*use, ITEM))
            case ast.Assign([ast.Name(name)], value) if use := _use(value, known):
                known.setdefault(name, use)
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(attr="join"), [listed]) if use := _use(listed, known):
                yield (*use, ITEM)
            case ast.BinOp(left, _, ast.Constant(int() | float())) | ast.Compare(left, _, [ast.Constant(int())]) if (
                use := _use(left, known)
            ):
                yield (*use, NUMBER)
            case ast.expr() if node not in called and (use := _use(node, known)):
                yield use


def _use(node: ast.AST, known: dict[str, Use]) -> Use | None:
    match node:
        case ast.Name(name):
            return known.get(name)
        case ast.Await(inner):
            return _use(inner, known)
        case ast.Call(ast.Attribute(owner, "json" | "get_json")) | ast.Attribute(owner, "json"):
            return _use(owner, known)  # a web request's body stands for the request
        case ast.BoolOp(ast.Or(), [first, *_]):
            return _use(first, known)
        case (
            ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(key)), *_])
            | ast.Subscript(owner, ast.Constant(str(key)))
            | ast.Attribute(owner, key)
        ):
            return (*start, key) if (start := _use(owner, known)) else None
    return None


def _calls(nodes: list[ast.AST], known: dict[str, Use]) -> Iterator[Call]:
    assigned: dict[str, list[ast.expr]] = defaultdict(list, {name: [] for name in known})
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AugAssign(ast.Name(name), _, value):
                assigned[name].append(value)
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                assigned[name].append(value)
    for node in nodes:
        # A function that is picked by name, as in `ask = ask_openai`, is called sooner or later.
        picked = node.value if isinstance(node, ast.Assign | ast.Return) else None
        if isinstance(picked, ast.Name) and picked.id not in assigned:
            yield Call(name=picked.id, line=picked.lineno)
        if not isinstance(node, ast.Call):
            continue
        arguments: dict[int | str, ast.expr] = dict(enumerate(node.args))
        arguments |= {keyword.arg or "**": keyword.value for keyword in node.keywords}
        yield Call(
            name=_dotted(node.func),
            line=node.func.end_lineno or node.lineno,
            arguments={place: use for place, value in arguments.items() if (use := _use(value, known))},
            passes_prompt=any(_is_prompt(_made_from(value, assigned), assigned) for value in arguments.values()),
        )
        if _dotted(node.func).endswith(("to_thread", "submit", "map", "run_in_executor", "run_in_threadpool")):
            handed = (value for value in node.args if isinstance(value, ast.Name | ast.Attribute))
            yield from (Call(name=_dotted(value), line=value.lineno) for value in handed)


def _made_from(value: ast.expr, assigned: dict[str, list[ast.expr]]) -> list[ast.AST]:
    """The parts of an expression, and of what was assigned to the names in it."""
    own = list(ast.walk(value))
    names = {node.id for node in own if isinstance(node, ast.Name)}
    return own + [part for name in names & assigned.keys() for one in assigned[name][:3] for part in ast.walk(one)]


def _is_prompt(parts: list[ast.AST], assigned: dict[str, list[ast.expr]]) -> bool:
    """Wording round a value, or something from outside the function that is named as a prompt is."""
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    outside = [name for name in names if name not in assigned]
    outside += [part.attr for part in parts if isinstance(part, ast.Attribute) and _dotted(part.value) not in assigned]
    texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    is_joined = any(isinstance(part, ast.JoinedStr | ast.BinOp | ast.Dict | ast.Attribute) for part in parts)
    return any(map(PROMPT_NAME.search, outside)) or (is_joined and any(map(is_prose, texts)))


def _dotted(node: ast.AST) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{_dotted(owner)}.{name}"
        case ast.Call(inner) | ast.Subscript(inner) | ast.Await(inner):
            return _dotted(inner)
    return "?"
