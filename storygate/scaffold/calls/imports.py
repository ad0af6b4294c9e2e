"""Follows imports from one of the app's files to another."""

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
        self._near: dict[Module, list[Module]] = {}

    def target(self, imported: Import, importer: Module) -> list[Module]:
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

    def near(self, module: Module) -> list[Module]:
        """The file, those that it imports, and those that they import."""
        if module not in self._near:
            direct = self._imported_by(module)
            indirect = [other for one in direct for other in self._imported_by(one)]
            self._near[module] = list(dict.fromkeys([module, *direct, *indirect]))
        return self._near[module]

    def _imported_by(self, module: Module) -> list[Module]:
        targets = (one for imported in module.imports.values() for one in self.target(imported, module))
        return list(dict.fromkeys(targets))
