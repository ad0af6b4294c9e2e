"""The one door to git. Nothing here writes to the user's checkout, index or object store."""

import contextlib
import io
import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from git import Git, GitCommandNotFound

from storygate.errors import StorygateError

MAX_FILE_BYTES = 50_000_000
# Installed packages are borrowed, never copied, even where no .gitignore names them.
_NEVER_SOURCE = ("node_modules/", ".venv/", "venv/", "__pycache__/")
# A split index would be written into the user's .git, and hooks and monitors expect the real checkout.
OWN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_FILE, _LINK, _SUBMODULE = "100644", "120000", "160000"
_MOST_LINKS = 40  # in one path, as in Linux. It ends a loop of them
_DIFF_OPTIONS = (  # whatever the user's git config says
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--unified=3", "--inter-hunk-context=0"),
)


class GitError(StorygateError):
    pass


class Repository:
    def __init__(self, path: Path) -> None:
        self.root = path
        self._env = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_PAGER": "cat"}
        try:
            self.root = Path(self.git("rev-parse", "--show-toplevel"))
        except GitError as error:
            raise GitError(f"{error}\nRun storygate inside the git repository that holds the prompts.") from None
        self._scratch = tempfile.TemporaryDirectory(prefix="storygate-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name).resolve()

    @classmethod
    def create(cls, path: Path) -> Self:
        Git(path).init("--initial-branch=main")
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def git_bytes(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, worst_code: int = 0
    ) -> bytes:
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            try:
                done = Git(self.root).execute(
                    ["git", *args],
                    istream=source,
                    env=self._env | dict(env or {}),
                    with_extended_output=True,
                    with_exceptions=False,
                    stdout_as_string=False,
                    strip_newline_in_stdout=False,
                )
            except GitCommandNotFound:
                raise GitError("git is not installed, or not on PATH.") from None
        code, output, complaint = done
        if not 0 <= code <= worst_code:
            raise GitError(f"git {args[0]} failed: {complaint.strip() or f'exit code {code}'}")
        return output

    def git(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.git_bytes(*args, env=env)).removesuffix("\n")

    def diff_texts(self, before: str, after: str, *, context: int = 3) -> str:
        """The hunks of a unified diff. Unlike difflib, git stays quick on long texts with many like lines."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            files = [Path(folder, "before"), Path(folder, "after")]
            for file, text in zip(files, (before, after), strict=True):
                file.write_text(f"{text}\n", encoding="utf-8", errors="replace")
            options = (*_DIFF_OPTIONS, "--text", "--no-index", f"--unified={context}")
            changes = self.git_bytes("diff", *options, *map(str, files), worst_code=1)
        return changes[max(0, changes.find(b"\n@@")) :].decode(errors="replace").strip("\n")

    def relative(self, path: Path) -> str:
        """A path as git names it: from the root, with forward slashes."""
        if not (full := path.parent.resolve() / path.name).is_relative_to(self.root):
            raise StorygateError(f"{path} is outside the repository at {self.root}.")
        return full.relative_to(self.root).as_posix()

    def resolve(self, ref: str) -> str | None:
        try:
            return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except GitError:
            return None

    def snapshot(self, ref: str) -> "Snapshot":
        # A clone often has a branch only under its remote's name.
        if not (commit := self.resolve(ref) or self.resolve(f"origin/{ref}")):
            advice = "Make a first commit." if ref == "HEAD" else "Check the name, or fetch it."
            raise GitError(f"git knows no commit named {ref!r}. {advice}")
        return Snapshot(self, commit, commit)

    def working_tree(self) -> "Snapshot":
        """HEAD with uncommitted edits and new files, staged in a scratch index and object store."""
        head = self.snapshot("HEAD")
        index, scratch = self.git("rev-parse", "--path-format=absolute", "--git-path", "index"), self.scratch
        self.write_objects_to_scratch()
        if Path(index).exists():
            shutil.copy2(index, scratch / "index")  # with its time, by which git spots very recent edits
        staged = {"GIT_INDEX_FILE": str(scratch / "index")}
        excluded = [f"--exclude={pattern}" for pattern in _NEVER_SOURCE]
        edited = self.git_bytes("ls-files", "-z", "-m", "-o", "--exclude-standard", *excluded, env=staged)
        update = ("update-index", "--no-split-index", "--add", "--remove", "--replace", "-z", "--stdin")
        self.git_bytes(*update, stdin=edited, env=staged)
        tree = self.git("write-tree", env=staged)
        return head if tree == self.git("rev-parse", f"{head.commit}^{{tree}}") else Snapshot(self, head.commit, tree)

    def write_objects_to_scratch(self) -> None:
        """From now on new objects go to a store of our own, which also reads the repository's."""
        if "GIT_OBJECT_DIRECTORY" not in self._env:
            objects = self.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
            (self.scratch / "objects/info").mkdir(parents=True, exist_ok=True)
            (self.scratch / "objects/info/alternates").write_bytes(os.fsencode(objects))
            self._env["GIT_OBJECT_DIRECTORY"] = str(self.scratch / "objects")

    def default_branch(self, option: str = "--base") -> str:
        for ref in ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop"):
            if self.resolve(ref):
                return ref
        raise GitError(f"The default branch could not be found. Name it with {option}.")

    def merge_base(self, base: "Snapshot", head: "Snapshot") -> "Snapshot":
        try:
            commit = self.git("merge-base", base.commit, head.commit)
        except GitError:
            raise GitError(
                f"{base.commit[:7]} and {head.commit[:7]} have no common ancestor here. "
                "If this is a shallow clone, run `git fetch --unshallow`."
            ) from None
        return Snapshot(self, commit, commit)


@dataclass(frozen=True)
class Snapshot:
    """The files of one side. Paths run from the repository's root."""

    repository: Repository
    commit: str
    tree: str  # the commit itself, unless there are uncommitted edits

    @property
    def dirty(self) -> bool:
        return self.tree != self.commit

    def read(self, path: str) -> bytes | None:
        """A file's bytes, following links inside the repository. None when there is no such file."""
        return self.read_many([path]).get(path)

    def read_many(self, paths: list[str], most_bytes: int = MAX_FILE_BYTES) -> dict[str, bytes]:
        """Those of `paths` that `read` would find, in two git calls. `most_bytes` is for all of them together."""
        for path in map(posixpath.normpath, paths):
            if path.startswith(("../", "/")) or path == ".." or "\n" in path:
                raise StorygateError(
                    f"{path} is outside the repository. Everything that the gate reads must be committed."
                )
        names = os.fsencode("".join(f"{self.tree}:{posixpath.normpath(path)}\n" for path in paths))
        listing = io.BytesIO(self.repository.git_bytes("cat-file", "--batch-check", "--follow-symlinks", stdin=names))
        hashes, total = {}, 0
        for path in paths:
            match listing.readline().split():
                case [blob, b"blob", size] if size.isdigit():
                    hashes[path], total = blob.decode(), total + int(size)
                case [b"symlink" | b"dangling" | b"loop" | b"notdir", size]:
                    listing.read(int(size) + 1)  # git says where the broken link leads
            if total > most_bytes:
                what = f"{path} is" if len(hashes) == 1 else f"{path} and the files read with it are"
                raise StorygateError(f"{what} larger than {most_bytes // 1_000_000} MB, the most that is read.")
        found = self._contents(hashes) if hashes else {}
        for path in paths:
            if path not in found and (content := self._read_in_submodule(posixpath.normpath(path))) is not None:
                found[path] = content
        return found

    def _read_in_submodule(self, path: str) -> bytes | None:
        path = self.resolved(path)
        folder = next((folder for folder in self.submodules if path.startswith(f"{folder}/")), None)
        if folder is None:
            return None
        commit = self.blobs[folder]
        with self.submodule(folder) as inner:
            if inner:
                return inner.read(path.removeprefix(f"{folder}/"))
        raise GitError(f"{path} is in a submodule, and this clone lacks its commit {commit[:7]}. Fetch submodules.")

    @contextlib.contextmanager
    def submodule(self, folder: str) -> Iterator["Snapshot | None"]:
        """One of `submodules`, at the commit that this side names. None when the clone lacks that commit."""
        checkout, commit = self.repository.root / folder, self.blobs[folder]
        if not (checkout / ".git").exists():
            yield None
            return
        with Repository(checkout) as repository:
            yield Snapshot(repository, commit, commit) if repository.resolve(commit) else None

    def read_blobs(self, paths: list[str]) -> dict[str, bytes]:
        """Many of `blobs` in one git call."""
        return self._contents({path: self.blobs[path] for path in paths if path not in self.submodules})

    def _contents(self, hashes: dict[str, str]) -> dict[str, bytes]:
        names = "".join(f"{blob}\n" for blob in hashes.values()).encode()
        stream = io.BytesIO(self.repository.git_bytes("cat-file", "--batch=%(objectsize)", stdin=names))
        return {path: stream.read(int(stream.readline()) + 1)[:-1] for path in hashes}

    @cached_property
    def _entries(self) -> list[tuple[str, str, str]]:
        """Each path, with its mode and hash."""
        listing = self.repository.git("ls-tree", "-r", "-z", "--full-tree", self.tree)
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        return [(path, about[:6], about.rsplit(" ", 1)[1]) for about, path in entries]

    @cached_property
    def blobs(self) -> dict[str, str]:
        """Every file and link with the hash of its contents, and every submodule with its commit."""
        return {path: content for path, _, content in self._entries}

    @cached_property
    def submodules(self) -> set[str]:
        return {path for path, mode, _ in self._entries if mode == _SUBMODULE}

    @cached_property
    def links(self) -> dict[str, str]:
        """Where each link leads, from the repository's root."""
        paths = [path for path, mode, _ in self._entries if mode == _LINK]
        targets = self.read_blobs(paths) if paths else {}
        return {path: posixpath.normpath(posixpath.join(path, "..", os.fsdecode(to))) for path, to in targets.items()}

    def resolved(self, path: str) -> str:
        """The path with the links in it followed."""
        for _ in range(_MOST_LINKS):
            parts = path.split("/")
            starts = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
            if (link := next((start for start in starts if start in self.links), None)) is None:
                break
            path = posixpath.normpath(self.links[link] + path.removeprefix(link))
        return path

    @cached_property
    def tree_hash(self) -> str:
        """Equal for two snapshots with the same files."""
        return self.repository.git("rev-parse", f"{self.tree}^{{tree}}")

    def diff(self, other: "Snapshot", paths: list[str]) -> str:
        literal = [f":(literal){path}" for path in paths]
        changes = self.repository.git_bytes("diff", *_DIFF_OPTIONS, self.tree, other.tree, "--", *literal)
        return changes.decode(errors="replace")

    def with_files(self, files: Mapping[str, bytes]) -> "Snapshot":
        """This snapshot with other contents at these paths."""
        repository = self.repository
        repository.write_objects_to_scratch()
        modes = {path: mode for path, mode, _ in self._entries if path in files}
        entries = b""
        for path, content in files.items():
            blob = repository.git_bytes("hash-object", "-w", "--stdin", stdin=content).decode().strip()
            entries += os.fsencode(f"{modes.get(path, _FILE)} {blob}\t{path}\0")
        with tempfile.TemporaryDirectory(dir=repository.scratch) as folder:
            staged = {"GIT_INDEX_FILE": f"{folder}/index"}
            repository.git(*OWN_INDEX, "read-tree", "--no-sparse-checkout", self.tree, env=staged)
            repository.git_bytes(*OWN_INDEX, "update-index", "--add", "-z", "--index-info", stdin=entries, env=staged)
            return Snapshot(
                repository, self.commit, repository.git(*OWN_INDEX, "write-tree", "--missing-ok", env=staged)
            )

    def renames(self, later: "Snapshot") -> dict[str, str]:
        """The old path of each file that git sees as moved, by its new path."""
        options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
        words = self.repository.git("diff-tree", *options, self.tree, later.tree).split("\0")
        return dict(zip(words[2::3], words[1::3], strict=True))
