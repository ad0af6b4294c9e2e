"""Ranks the likely prompts in a repository."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from storygate.changes.git import GitError, Repository
from storygate.errors import StorygateError
from storygate.scaffold.candidate import Candidate
from storygate.scaffold.python_code import python_candidates
from storygate.scaffold.script_code import script_candidates
from storygate.scaffold.templates import template_candidate
from storygate.suite.config import split_function
from storygate.suite.text import decode

CODE = (".py", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_TEXT = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".tmpl", ".tpl")
_MOST_FILES, _MOST_BYTES = 300, 200_000
_NOT_THE_APP = re.compile(
    r"(?:^|/)(?:\.|(?:node_modules|venv|vendor|dist|build|docs?|tests?|__tests__)/|test_"
    r"|(?:readme|changelog|contributing|claude|agents|license|requirements)[^/]*$)|\.(?:test|spec|d|min)\.",
    re.IGNORECASE,
)
_INSTRUCTION = r"[Yy]ou are |^(Write|Tell|Summari[sz]e|Answer|Classify|Translate|Extract|Generate) "
# A function that calls a model or asks a person is no builder.
_ACTS = re.compile(r"\.(?:create|a?invoke|generate_?[cC]ontent)\(|\b(?:a?completion|fetch|input|generateText)\(")


class Search:
    """Paths run from `folder`, where the config will be."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._folder = repository, folder

    def git(self, *args: str) -> str:
        with contextlib.suppress(GitError):  # git grep fails when it finds nothing
            return self._repository.git("-C", str(self._folder), *args)
        return ""

    def read(self, path: str) -> str:
        file = self._folder / path
        with contextlib.suppress(StorygateError):
            if file.is_file() and file.stat().st_size <= _MOST_BYTES:
                return decode(path, file.read_bytes())
        return ""

    def likely(self) -> list[Candidate]:
        """The best guess first."""
        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        paths = [path for path in listed if "prompt" in path.lower() and path.endswith(CODE + _TEXT)]
        for pattern, endings in ((_INSTRUCTION, _TEXT), ("[Pp]rompt|PROMPT|[Mm]essages", CODE)):
            globs = [f"*{ending}" for ending in endings]
            paths += self.git("grep", "--untracked", "-lzIE", pattern, "--", *globs).split("\0")
        paths = [path for path in dict.fromkeys(paths) if path and not _NOT_THE_APP.search(path)]
        scored = [(_score(found, text), found) for path in paths[:_MOST_FILES] for found, text in self._in(path)]
        # Among equals, a template reads more fields than the parts that it includes.
        scored.sort(key=lambda pair: (-pair[0], -len(set(pair[1].uses))))
        return [found for score, found in scored if score > 0]

    def named(self, reference: str) -> Candidate:
        path, name = split_function(reference) or (reference, None)
        found = [
            (_score(candidate, text), candidate)
            for candidate, text in self._in(posixpath.normpath(path))
            if name in (None, candidate.name)
        ]
        if not found:
            raise StorygateError(
                f"No prompt was found at {reference}. Give --prompt a Jinja template, "
                "or file:function with a top-level Python function or an exported TypeScript or JavaScript one."
            )
        return max(found, key=lambda pair: pair[0])[1]

    def _in(self, path: str) -> Iterator[tuple[Candidate, str]]:
        if path.endswith(CODE):
            yield from (python_candidates if path.endswith(".py") else script_candidates)(path, self.read(path))
        elif found := template_candidate(path, self.read):
            yield found, self.read(path)


def _score(found: Candidate, text: str) -> int:
    in_path, name = "prompt" in found.path.lower(), (found.name or "").lower()
    if found.kind == "constant":
        return int(("prompt" in name or in_path) and len(text.split()) > 3)
    if found.kind == "function":
        named = "prompt" in name or name.endswith("messages")
        if name.startswith("_") or _ACTS.search(text) or not (named or in_path) or not re.search("return|=>", text):
            return 0
        writes_prose = bool(re.search(r"""["'`][^"'`\n]*[A-Za-z]+ [a-z]+ """, text))
        if not writes_prose and not (named and in_path):
            return 0
        builds = bool(re.match("build|make|create|render", name))
        return 2 + 2 * named + in_path + 2 * writes_prose + builds + 2 * bool(found.uses) - 2 * ("system" in name)
    if not in_path and not found.uses:
        return 0
    return 2 + 3 * in_path + 4 * bool(found.uses) - ("system" in found.path.lower())
