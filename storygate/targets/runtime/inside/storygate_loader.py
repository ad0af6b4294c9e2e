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


def find_function(tree: Path, file: Path, name: str) -> Callable[..., Any]:
    found: Any = _import(tree, file)
    for part in name.split("."):
        if inspect.isclass(found) and inspect.isfunction(inspect.getattr_static(found, part, None)):
            found = found()
        if not hasattr(found, part):
            known = [key for key, value in inspect.getmembers(found, inspect.isroutine) if not key.startswith("_")]
            raise Missing(f"was not found: {file} has no `{name}`. Its functions: {', '.join(known[:20]) or 'none'}.")
        found = getattr(found, part)
    if not callable(found):
        raise Unusable(f"is a {type(found).__name__}, not a function.")
    return found  # type: ignore[no-any-return]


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
