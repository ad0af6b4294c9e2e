"""Follows imports from one of the app's files to another."""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from storygate.scaffold.calls.outline import Import, Module

_ENDING = re.compile(r"(/index|/__init__)?(\.(py|[cm]?[jt]sx?))?$")
_ALIAS = re.compile(r"^[@~#$]/?")  # as in `@/lib/model`


class Imports:
    def __init__(self, modules: Iterable[Module]) -> None:
        # Source roots and aliases vary, so a file is known by every tail of its path.
        self._by_tail: dict[str, list[Module]] = defaultdict(list)
        for module in modules:
            parts = _ENDING.sub("", f"/{module.path}", count=1).split("/")
            for start in range(len(parts)):
                self._by_tail["/".join(parts[start:])].append(module)
        self.target = functools.cache(self._target)
        self.near = functools.cache(self._near)
        self._imported_by = functools.cache(self._direct_imports)

    def _target(self, imported: Import, importer: Module) -> list[Module]:
        """The file that is imported. `from package import file` gives the package too."""
        is_python = importer.path.endswith(".py")
        if not is_python and "/" not in imported.module:
            return []
        name = _ENDING.sub("", _ALIAS.sub("", imported.module), count=1)
        names = [name, posixpath.join(name, imported.name)] if is_python and imported.name else [name]
        found = []
        for tail in names:
            fitting = [one for one in self._by_tail.get(tail, []) if one.path.endswith(".py") == is_python]
            if fitting:
                found.append(max(fitting, key=lambda one: len(posixpath.commonprefix([one.path, importer.path]))))
        return found

    def _near(self, module: Module) -> set[Module]:
        """The file, those that it imports, and those that they import."""
        direct = self._imported_by(module)
        return {module}.union(direct, *map(self._imported_by, direct))

    def _direct_imports(self, module: Module) -> set[Module]:
        return {one for imported in module.imports.values() for one in self.target(imported, module)}
