"""Imports a function by its file, under the module name that the app itself would use."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any


class Unusable(Exception):
    """The reference or the result is wrong, though nothing in the app raised."""


class Missing(Unusable):
    """The file has no such function."""


class Method:
    """A method of a class whose constructor needs arguments, which only a case can supply."""

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    def __call__(self, *args: object) -> object:
        raise Unusable(f"is a method of {self.owner.__name__}, whose constructor needs arguments. Name an instance's.")


def find_function(tree: Path, file: Path, name: str) -> Callable[..., Any]:
    found: Any = _import(tree, file)
    for part in name.split("."):
        if inspect.isclass(found) and _needs_an_instance(inspect.getattr_static(found, part, None)):
            if needs_more(found, []):
                return Method(found, part)
            found = found()
        if not hasattr(found, part):
            raise Missing(f"was not found: {file} has no `{name}`. {_what_it_has(found)}")
        found = getattr(found, part)
    if not callable(found):
        usual = [method for method in ("invoke", "run", "chat", "query") if hasattr(found, method)]
        advice = f" Name one of its methods, such as `{name}.{usual[0]}`." if usual else ""
        raise Unusable(f"is a {type(found).__name__}, not a function.{advice}")
    return found  # type: ignore[no-any-return]


def needs_more(function: Callable[..., Any], args: list[Any]) -> bool:
    try:
        inspect.signature(function).bind(*args)
    except TypeError:
        return True
    return False


def _needs_an_instance(attribute: object) -> bool:
    """True of a plain method, and of one behind a decorator such as `functools.cache`."""
    return callable(attribute) and hasattr(attribute, "__get__") and not isinstance(attribute, staticmethod)


def _what_it_has(owner: object) -> str:
    functions = [key for key, _ in inspect.getmembers(owner, inspect.isroutine) if not key.startswith("_")]
    if not functions and inspect.ismodule(owner):
        return "It has no functions. If it is a script, as a Streamlit page is, move its model call into one."
    return f"Its functions: {', '.join(functions[:20]) or 'none'}."


def _import(tree: Path, file: Path) -> ModuleType:
    above = [folder for folder in file.parents if folder.is_relative_to(tree)]
    packages = [folder for folder in above if (folder / "__init__.py").exists()]
    outside_packages = packages[0] if packages else file.parent
    while outside_packages in packages:
        outside_packages = outside_packages.parent
    projects = [folder for folder in above if any((folder / name).exists() for name in ("pyproject.toml", "setup.py"))]
    usual = [root for folder in (*projects, Path.cwd(), tree) for root in (folder / "src", folder) if root.is_dir()]
    usual = [root for root in usual if root.name != "src" or not (root / "__init__.py").exists()]
    # The deepest root that leaves the file inside a package, so that relative imports work.
    known = {*usual, *map(Path, sys.path)}
    fitting = (folder for folder in above[1:] if folder in known and outside_packages.is_relative_to(folder))
    root = next(fitting, outside_packages)
    in_front = [root, *usual] if outside_packages == file.parent else [root, outside_packages, *usual]
    sys.path[:0] = [str(path) for path in dict.fromkeys(in_front) if str(path) not in sys.path]
    if file.parent not in packages and str(file.parent) not in sys.path:  # a script imports neighbours by bare names
        after_library = next((at for at, path in enumerate(sys.path) if path.endswith("-packages")), len(sys.path))
        sys.path.insert(after_library, str(file.parent))
    parts = file.relative_to(root).with_suffix("").parts
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    if not any("." in part for part in parts) and _is_importable(parts[0], root):
        return importlib.import_module(".".join(parts))
    return _import_under_alias(file)


def _is_importable(top: str, root: Path) -> bool:
    """False when the name belongs to another module, as `email` or `random` would."""
    spec = importlib.util.find_spec(top) if top != "__main__" else None
    places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
    return str(root / top) in places or str(root / f"{top}.py") in places


def _import_under_alias(file: Path) -> ModuleType:
    package = f"_app_{abs(hash(file.parent))}"
    name = f"{package}.{file.stem.replace('.', '_')}"
    if name not in sys.modules:
        parent = sys.modules.setdefault(package, ModuleType(package))
        parent.__path__ = [str(file.parent)]
        loader = importlib.machinery.SourceFileLoader(name, str(file))
        spec = importlib.util.spec_from_file_location(name, file, loader=loader, submodule_search_locations=None)
        assert spec
        sys.modules[name] = importlib.util.module_from_spec(spec)
        loader.exec_module(sys.modules[name])
    return sys.modules[name]
