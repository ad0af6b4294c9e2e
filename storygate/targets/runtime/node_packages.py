"""Lends the checkout's node_modules to a tree, with the project's own packages taken from the tree."""

import json
import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from storygate.targets.runtime.tree import Tree

_CACHES = (".cache", ".tmp", ".vite", ".vite-temp")  # they may hold the checkout's code, compiled
_LOCAL = ("file:", "link:", "portal:", "./", "../")


def manifest(folder: Path) -> dict[str, Any]:
    """A folder's package.json. Repositories hold broken ones as fixtures, and Node reports those that matter."""
    try:
        found = json.loads((folder / "package.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


class NodePackages:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._manifests = {file.parent: manifest(file.parent) for file in tree.named("package.json")}
        self._folders = [folder for folder in {*self._manifests, *tree.upwards(tree.cwd)} if folder.resolve() == folder]
        self._committed = {folder for folder in self._folders if (folder / "node_modules").exists()}
        self._copies: dict[Path, Path] = {}  # an installed copy of a project package: its folder in the tree
        self._found_from: dict[str, Path] = {}  # a project package: a folder whose node_modules links to it

    def link(self) -> None:
        """Link to each installed package, wherever `setup` has not left a node_modules of its own."""
        bare = [folder for folder in self._folders if not (folder / "node_modules").exists()]
        for folder in {*bare, *self._committed}:
            for installed, place in self._entries(folder):
                place.symlink_to(self._own(installed.resolve()) or installed)
        self._link_project_packages([*bare, *self._committed])
        above = (folder / "node_modules" for folder in self._tree.checkout.parents)
        if nearest := next((modules for modules in above if modules.is_dir()), None):
            (self._tree.root.parent / "node_modules").symlink_to(nearest)

    def copy(self) -> None:
        for folder in self._folders:
            for installed, place in self._entries(folder):
                self._copy(installed, place)
        self._link_project_packages(self._folders)

    def write_guard_plan(self) -> Path:
        """What inside/redirect.cjs needs to know."""
        tree, file = self._tree, self._tree.home / "node-guard.json"
        plan = {"checkout": tree.checkout, "tree": tree.root, "copies": [*self._copies.items()]}
        file.write_text(json.dumps(plan | {"packages": self._found_from}, default=str))
        return file

    def _entries(self, folder: Path) -> Iterator[tuple[Path, Path]]:
        """Each installed package or tool that the tree lacks, with its place there."""
        source, modules = self._tree.in_checkout(folder) / "node_modules", folder / "node_modules"
        if not source.is_dir() or modules.is_symlink():
            return
        for entry in source.iterdir():
            is_group = entry.name.startswith(("@", ".bin")) and entry.is_dir()
            for installed in entry.iterdir() if is_group else [entry]:
                place = modules / installed.relative_to(source)
                if entry.name not in _CACHES and not os.path.lexists(place):
                    place.parent.mkdir(parents=True, exist_ok=True)
                    yield installed, place

    def _own(self, target: Path) -> Path | None:
        """The tree's version of the project code that a link leads to. None for a third party's."""
        own = self._tree.counterpart(target)
        return own if own and "node_modules" not in own.relative_to(self._tree.root).parts else None

    def _copy(self, source: Path, place: Path) -> None:
        if source.is_symlink():
            target = Path(os.path.realpath(source))
            modules = next(parent for parent in reversed(source.parents) if self._is_modules(parent))
            if target.is_relative_to(real := modules.resolve()):  # node_modules may itself be a link
                target = modules / target.relative_to(real)
            if own := self._tree.counterpart(target):
                place.symlink_to(own)
            elif target.is_dir():
                shutil.copytree(target, place, symlinks=True)
            elif target.exists():
                shutil.copy2(target, place)
        elif source.is_dir():
            place.mkdir()
            for entry in source.iterdir():
                self._copy(entry, place / entry.name)
        elif source.is_file():
            shutil.copy2(source, place)

    def _is_modules(self, path: Path) -> bool:
        return path.name == "node_modules" and path.is_relative_to(self._tree.checkout)

    def _link_project_packages(self, folders: list[Path]) -> None:
        """Go by this side's manifests: head may have moved a package, and some installers copy instead of linking."""
        members = {folder: self._members(folder) for folder in self._manifests}
        for folder in folders:
            specs = _dependencies(self._manifests.get(folder, {}))
            near = {name: path for root in self._tree.upwards(folder) for name, path in members.get(root, {}).items()}
            own = {}
            for name in {*members.get(folder, {}), *(specs.keys() & near.keys())}:
                place = folder / "node_modules" / name
                is_published = place.exists() and "node_modules" in place.resolve().parts
                if not is_published or specs.get(name, "").startswith("workspace:"):
                    own[name] = near[name]
            for name, spec in specs.items():
                if spec.startswith(_LOCAL):
                    target = (folder / spec.split(":", 1)[-1]).resolve()
                    if target.is_dir() and target.is_relative_to(self._tree.root):
                        own[name] = target
            for name, target in own.items():
                self._replace(folder / "node_modules", name, target)

    def _replace(self, modules: Path, name: str, target: Path) -> None:
        place = modules / name
        # The name comes from a manifest, and must not lead out of the tree.
        if ".." in place.parts or not place.parent.resolve().is_relative_to(modules):
            return
        self._found_from[name] = modules.parent
        if (installed := place.resolve()) == target:
            return
        if installed.exists() and "node_modules" in installed.parts:
            self._copies[installed] = target
        if place.is_symlink():
            place.unlink()
        elif place.exists():
            shutil.rmtree(place)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(target)
        # pnpm keeps a copied package's dependencies beside it.
        beside = installed.parents[name.count("/")]
        if ".pnpm" in installed.parts and not os.path.lexists(target / "node_modules"):
            (target / "node_modules").symlink_to(beside)

    def _members(self, root: Path) -> dict[str, Path]:
        """The packages of the workspace that starts at `root`, by name."""
        patterns = self._manifests[root].get("workspaces") or _pnpm_settings(root)
        patterns = patterns.get("packages") if isinstance(patterns, dict) else patterns
        if not isinstance(patterns, list):
            return {}
        globs = [str(pattern).removeprefix("./").rstrip("/") for pattern in patterns]

        def is_member(folder: Path) -> bool:
            path = folder.relative_to(root).as_posix()
            matching = [glob for glob in globs if _matches(path, glob.removeprefix("!"))]
            return bool(matching) and not any(glob.startswith("!") for glob in matching)

        return {
            about["name"]: folder
            for folder, about in self._manifests.items()
            if isinstance(about.get("name"), str) and root in folder.parents and is_member(folder)
        }


def _matches(path: str, glob: str) -> bool:
    return fnmatch(path, glob) and ("**" in glob or path.count("/") == glob.count("/"))


def _dependencies(about: dict[str, Any]) -> dict[str, str]:
    groups = (about.get(key) for key in ("dependencies", "devDependencies", "optionalDependencies"))
    return {name: str(spec) for group in groups if isinstance(group, dict) for name, spec in group.items()}


def _pnpm_settings(root: Path) -> object:
    if not (file := root / "pnpm-workspace.yaml").is_file():
        return None
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="safe").load(file)
    except YAMLError:
        return None
