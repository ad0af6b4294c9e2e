"""Which files count as prompt files, when the requests themselves can't be known ahead."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from storygate.changes.git import Snapshot
from storygate.suite.text import beside
from storygate.targets.imports import SCRIPTS

_TEMPLATE_TAG = re.compile(r"\{%[-+]?\s*(?:include|import|extends|from)\s([^%]{1,500})%\}")
CODE = (".py", *SCRIPTS)
# The start of a quoted text, or what follows a slot in it. A key, as in {"content": ...} or ["content"], is left out.
_PATH_LITERAL = re.compile(r"""(?:(?<![\[\w])[rf]{0,2}["'`]|\}(?=/))([\w./@+-]{2,200}+)(?=["'`](?!\s*:)|[{$*%])""")


def watched(snapshot: Snapshot, folder: str, patterns: Iterable[str]) -> set[str]:
    """Patterns are read as in a .gitignore beside the config, and may climb out of its folder."""
    if not (lines := [_anchored(folder, pattern) for pattern in patterns]):
        return set()
    import pathspec

    spec = pathspec.GitIgnoreSpec.from_lines(lines)
    # Git lists nothing under a link or a submodule, so a pattern that leads into one matches it whole.
    holders = snapshot.submodules | snapshot.links.keys()
    entered = {holder for holder in holders if any(line.startswith(f"/{holder}/") for line in lines)}
    entered |= {holder for holder in holders if spec.match_file(f"{holder}/")}
    return set(map(str, spec.match_files(snapshot.blobs))) | entered


def _anchored(folder: str, pattern: str) -> str:
    sign, glob = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    at_any_depth = "/" not in glob.rstrip("/") and glob.strip("./")
    path = beside(re.sub(r"[\[*?]", r"[\g<0>]", folder), f"**/{glob}" if at_any_depth else glob.lstrip("/"))
    return f"{sign}/{'**' if path == '.' else path}"


def named_in(snapshot: Snapshot, folder: str, line: str) -> set[str]:
    """The committed files that a shell line names, by their paths or as `python -m` does."""
    words = re.findall(r"[\w./@+-]+", line)
    modules = [module.replace(".", "/") for module in re.findall(r"\s-m\s*([\w.]+)", line)]
    for module in modules:
        words += [f"{root}{module}{end}" for root in ("", "src/") for end in (".py", "/__main__.py", "/__init__.py")]
    return {path for word in words if (path := beside(folder, word)) in snapshot.blobs}


def named_by_code(snapshot: Snapshot, folder: str, code_files: Iterable[str], texts: Iterable[str] = ()) -> set[str]:
    """The files and folders that string literals in code name, or that one of `texts` does.

    A literal may be only a part of a path, so it is tried beside its file, in the folders above that, and as a name.
    """
    sources = snapshot.read_blobs([path for path in code_files if path.endswith(CODE) and path in snapshot.blobs])
    innermost = {path.rpartition("/")[0] for path in snapshot.blobs}
    folders = {str(above) for inner in innermost for above in PurePosixPath(inner, "file").parents}
    folders |= snapshot.submodules
    found = {path for text in texts if "." in text and (path := beside(folder, text)) in snapshot.blobs}
    file_names = set()
    for file, source in sources.items():
        above = [str(parent) for parent in PurePosixPath(file).parents]
        for literal in set(_PATH_LITERAL.findall(source.decode(errors="replace"))):
            # What follows the last slash may be the start of a name that the code completes.
            for name in {literal.strip("/"), literal.strip("/").rpartition("/")[0] * literal.endswith(("_", "-"))}:
                paths = {beside(start, name) for start in (folder, *above)}
                found |= {path for path in paths if path in snapshot.blobs or (path in folders and path not in above)}
            if re.search(r"\w\.\w+$", literal) and not literal.endswith(CODE):
                file_names.add(literal.rpartition("/")[2])
    return found | {path for path in snapshot.blobs if path.rpartition("/")[2] in file_names}


def included_by(snapshot: Snapshot, folder: str, templates: Iterable[str]) -> set[str]:
    """The files and folders that these templates' tags name, in any branch."""
    found = set()
    for file, source in snapshot.read_blobs([path for path in templates if path in snapshot.blobs]).items():
        for tag in _TEMPLATE_TAG.findall(source.decode(errors="replace")):
            names = re.findall(r"""["']([^"']+)["']""", tag)
            found |= {beside(start, name) for start in (folder, posixpath.dirname(file)) for name in names}
    return found


def entries_behind(snapshot: Snapshot, paths: Iterable[str]) -> set[str]:
    """The entries of the tree that hold these files or folders: links are followed, and a submodule is one entry."""
    found: set[str] = set()
    unread = set(paths)
    while unread:
        unread |= set(map(snapshot.resolved, unread))
        folders = tuple(f"{path}/" for path in unread if path not in snapshot.blobs)
        entries = unread & snapshot.blobs.keys()
        entries |= {path for path in snapshot.blobs if path.startswith(folders)} if folders else set()
        holders = snapshot.submodules | snapshot.links.keys()
        entries |= {holder for holder in holders if any(path.startswith(f"{holder}/") for path in unread)}
        # A link that was only passed through is not followed again, or all of its folder would count.
        unread = {path for path in entries - found - unread if path in snapshot.links and path.startswith(folders)}
        found |= entries
    return found
