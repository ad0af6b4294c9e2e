"""Tells the project's own installs from third parties' among the app's Python packages."""

import csv
import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from storygate.targets.runtime.tree import Tree

_NAME = re.compile(r"""\bname\s*=\s*["']?([\w.-]+)""")


def project_installs(tree: Tree, sites: list[Path]) -> tuple[list[Path], list[Path]]:
    """The tree's folders that stand in for those installs, and the installed files that must not be loaded."""
    by_name = {
        _normal(name[1]): file.parent
        for file in reversed(tree.named("pyproject.toml", "setup.cfg", "setup.py"))
        if file.is_file() and (name := _NAME.search(file.read_text(errors="replace")))
    }
    roots: list[Path] = []
    copies: list[Path] = []
    for about in (about for site in sites for about in site.glob("*.dist-info")):
        built_from, named = _built_from(tree, about), by_name.get(_normal(about.name.split("-")[0]))
        if not (project := named if named and not (built_from and built_from.is_dir()) else built_from):
            continue
        modules = _modules(about)
        found = _source_roots(tree, project, modules)
        if built_from or found:  # a name alone may be a coincidence
            roots += found or [project / "src" if (project / "src").is_dir() else project]
            copies += [(about.parent / module).resolve() for module in modules]
    return list(dict.fromkeys(roots)), copies


def _built_from(tree: Tree, about: Path) -> Path | None:
    try:
        origin = json.loads((about / "direct_url.json").read_bytes())
    except (OSError, ValueError):
        return None
    if "dir_info" not in origin:
        return None
    source = (Path(unquote(urlsplit(origin["url"]).path)) / origin.get("subdirectory", "")).resolve()
    own: Path | None = tree.counterpart(source)
    return own if own and (own.exists() or not tree.is_ignored(source)) else None


def _modules(about: Path) -> list[str]:
    """The install's Python files, without the finders that make an install editable."""
    record = about / "RECORD"
    rows = csv.reader(record.read_text(errors="replace").splitlines() if record.is_file() else [])
    return [
        row[0]
        for row in rows
        if row and row[0].endswith(".py") and not row[0].startswith(("..", "__editable", "_editable"))
    ]


def _source_roots(tree: Tree, project: Path, modules: list[str]) -> list[Path]:
    """For each top-level package, the shallowest folder of the project that holds one of its files."""
    sources = [path for path in tree.snapshot.blobs if path.endswith(".py")] if modules else []
    roots = []
    for top in sorted({module.split("/")[0] for module in modules}):
        endings = tuple(f"/{module}" for module in modules if module.split("/")[0] == top)
        holders = [
            tree.root / f"/{path}".removesuffix(ending).lstrip("/")
            for path in sources
            if f"/{path}".endswith(endings)
            for ending in endings
            if f"/{path}".endswith(ending)
        ]
        if own := [root for root in holders if root.is_relative_to(project)]:
            roots.append(min(own, key=lambda root: len(root.parts)))
    return roots


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
