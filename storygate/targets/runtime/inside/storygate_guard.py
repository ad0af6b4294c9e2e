"""Loaded as a side's Python starts. Adds the app's packages, and turns every way into the checkout towards the tree."""

from __future__ import annotations

import importlib.util
import marshal
import os
import site
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

TYPE_CHECKING = False  # this runs at every start, and typing is slow to import
if TYPE_CHECKING:
    from typing import Any


def _within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


class CompileOnce:
    """uv installs no bytecode, and we write none among the user's packages. Each process would compile them all.

    It takes the place of one loader's `source_to_code`. A subclass won't do: pip finds its files by the loader's type.
    """

    folder = ""

    def __init__(self, loader: SourceFileLoader) -> None:
        self.loader = loader

    def __call__(self, data: Any, path: Any, *args: Any, **named: Any) -> Any:
        name = importlib.util.source_hash(f"{sys.flags.optimize}{path!a}".encode() + data).hex()
        kept = f"{self.folder}/{name}.{sys.implementation.cache_tag}"
        try:
            return marshal.loads(self.loader.get_data(kept))
        except OSError:
            code = SourceFileLoader(self.loader.name, self.loader.path).source_to_code(data, path, *args, **named)
            self.loader.set_data(kept, marshal.dumps(code))  # whole or not at all
            return code


class Guard:
    """The first finder. It asks the others, whatever kind of editable install they serve, and checks the answer."""

    def __init__(self, checkout: str, tree: str, not_project: list[str], copies: list[str]) -> None:
        self.checkout, self.tree, self.not_project, self.copies = checkout, tree, not_project, set(copies)

    def own(self, path: str) -> str:
        real = os.path.realpath(path)
        if not _within(real, self.checkout) or any(_within(real, folder) for folder in self.not_project):
            return path
        return self.tree + real[len(self.checkout) :]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or not spec.origin or not spec.has_location:
            return spec
        if self.copies and os.path.realpath(spec.origin) in self.copies:
            raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)
        if (own := self.own(spec.origin)) == spec.origin:
            if type(spec.loader) is SourceFileLoader and not _within(own, self.tree):
                spec.loader.source_to_code = CompileOnce(spec.loader)  # type: ignore[method-assign]
            return spec
        if not os.path.exists(own):  # noqa: PTH110
            raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)
        return importlib.util.spec_from_file_location(name, own)


def install(
    checkout: str,
    tree: str,
    sites: list[str],
    not_project: list[str],
    roots: list[str],
    copies: list[str],
    bytecode: str,
) -> None:
    if any(isinstance(finder, Guard) for finder in sys.meta_path):
        return  # site reads a virtual environment's .pth files twice
    # `pip install --target` makes a folder of third-party packages, which PYTHONPATH names.
    given = [os.path.realpath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    targets = [path for path in given if _holds_installs(path)]
    guard = Guard(checkout, tree, not_project + targets, copies)
    sys.meta_path.insert(0, guard)
    CompileOnce.folder = bytecode
    before = len(sys.path)
    for folder in sites:
        site.addsitedir(folder)
    sys.path[before:before] = roots
    sys.path[:] = [guard.own(path) if path.startswith(os.sep) else path for path in sys.path]
    # setuptools' finders look at the checkout before they answer, so they would miss what only this side has.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):
            module.MAPPING.update({package: guard.own(path) for package, path in module.MAPPING.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(guard.own, paths)
    sys.meta_path.sort(key=lambda finder: finder is not guard)


def _holds_installs(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.endswith(".dist-info") for name in os.listdir(folder))  # noqa: PTH112, PTH208
