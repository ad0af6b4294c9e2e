"""`command`: a shell line, run among the output's files."""

import asyncio
import contextlib
import copy
import posixpath
import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from storygate.changes.git import Snapshot
from storygate.changes.trees import export_tree
from storygate.errors import SampleFailed, StorygateError
from storygate.graders.checks.fault import Fault, excerpt
from storygate.graders.checks.files import all_files, versions
from storygate.graders.checks.scripts import Scripts, within
from storygate.processes import Finished, child_environment, run_shell
from storygate.targets.trace import Trace

DEFAULT_SECONDS = 30
MOST_FILES = 500
_LONGEST_NAME = 255
_SCRIPT = re.compile(r"\s*(?:\S*/)?(?:(?:ba|z)?sh|python[\d.]*|node|tsx|ruby|perl)\s+(\w[\w./-]*|\.[\w./-]+)(?:\s|$)")


class CommandTest:
    def __init__(
        self,
        line: str,
        *,
        name: str,
        file: str | None,
        timeout: float | None,
        snapshot: Snapshot,
        folder: str,
        expected: Collection[str],
    ) -> None:
        self.name = name
        self._line, self._file, self._timeout = line, file, timeout or DEFAULT_SECONDS
        self._snapshot, self._folder = snapshot, folder
        self._expected = {posixpath.normpath(name) for name in expected}
        self._scripts = Scripts(line, snapshot, folder, expected)
        self.files = self._scripts.files
        script = _SCRIPT.match(line)
        self._script = posixpath.normpath(script[1]) if script else None
        self._can_finish = False
        self._variables: Mapping[str, str] = {}

    def with_variables(self, variables: Mapping[str, str]) -> "CommandTest":
        """The same command for one case, whose values are in these environment variables."""
        test = copy.copy(self)
        test._variables = variables
        return test

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        files = all_files(trace.text)
        files |= {name: found[-1] for name in self._expected if (found := versions(trace.text, name))}
        if self._file:
            files[posixpath.normpath(self._file)] = text
        if refused := self._refusal(files):
            return refused
        done = await self._run(files, text)
        if isinstance(done, Fault):
            return done
        if done.too_long:
            return Fault("The command printed too much, and was stopped.")
        if done.code is None:
            await self._blame_the_output(files)
            return Fault(f"The command timed out after {self._timeout:g} s.")
        self._can_finish = True
        return self._explain(done, files) if done.code else None

    def _refusal(self, files: Mapping[str, str]) -> Fault | None:
        if len(files) > MOST_FILES:
            return Fault(f"The output has more than {MOST_FILES} files.")
        for name in files:
            if name.startswith("/") or ".." in name.split("/"):
                return Fault("Its name points outside the output's folder.", file=name)
            if any(len(part.encode()) > _LONGEST_NAME for part in name.split("/")):
                return Fault("Its name is too long for a file.", file=name)
            path = posixpath.join(self._folder, name).casefold()
            if any(within(path, link.casefold()) for link in self._scripts.links):
                advice = "If the command should read the output's copy, give that name as a check's `file`."
                return Fault(f"It would replace the command's own files. {advice}", file=name)
        return None

    async def _run(self, files: Mapping[str, str], stdin: str) -> Finished | Fault:
        with tempfile.TemporaryDirectory(prefix="storygate-check-", ignore_cleanup_errors=True) as scratch:
            root = Path(scratch).resolve()
            work = root / self._folder
            work.mkdir(parents=True, exist_ok=True)
            # Links, so that Python and Node look for a script's imports in the commit, not among the output's files.
            for link in self._scripts.links:
                (root / link).parent.mkdir(parents=True, exist_ok=True)
                (root / link).symlink_to(await asyncio.to_thread(export_tree, self._snapshot) / link)
            for name, text in files.items():
                try:
                    (work / name).parent.mkdir(parents=True, exist_ok=True)
                    (work / name).write_text(text, encoding="utf-8", errors="replace")
                except (FileExistsError, NotADirectoryError, IsADirectoryError):
                    return Fault("Its name is used for both a file and a folder.", file=name)
            environment = {**child_environment(), **self._variables}
            done = await run_shell(self._line, work, environment, self._timeout, stdin)
            if done.code and self._script and self._script not in self._expected and not (work / self._script).exists():
                raise SampleFailed(
                    f"The check `{self.name}` runs {self._script}, which is neither committed nor in the output. "
                    "Commit it, or give it as the check's `file` if the output must hold it."
                )
        stdout, stderr = (text.replace(f"{work}/", "") for text in (done.stdout, done.stderr))
        return Finished(done.code, stdout, stderr, done.too_long)

    async def _blame_the_output(self, files: Mapping[str, str]) -> None:
        """A command that never finishes would fail both sides alike, and the gate would pass."""
        if not self._can_finish:
            with contextlib.suppress(SampleFailed):
                control = await self._run(dict.fromkeys(files, ""), "")
                if isinstance(control, Finished) and control.code is None and not self._can_finish:
                    raise StorygateError(
                        f"The check `{self.name}` timed out after {self._timeout:g} s, even on empty files. "
                        "Fix the command, or raise the check's `timeout`."
                    )
            self._can_finish = True

    def _explain(self, done: Finished, files: Mapping[str, str]) -> Fault:
        said = f"{done.stdout[-4000:]}\n{done.stderr}".strip()
        if done.could_not_start and self._script not in files:
            raise StorygateError(
                f"The check `{self.name}` could not be run (exit code {done.code}): {excerpt(said, 300)}\n"
                "Install the program, or commit the script and make it executable."
            )
        # Python ends with its message, and most other tools start with theirs.
        gist = said.rpartition("\n")[2] if "Traceback (most recent" in said else excerpt(said, 300)
        reason = f"The command exited with {done.code}" + (f": {excerpt(gist, 300)}" if said else ".")
        for place in re.finditer(r'(?<![\w./-])(?:\./)?([\w./-]+)(?::|\(|", line )(\d{1,7})', said):
            if place[1] in files:
                return Fault(reason, int(place[2]), place[1])
        return Fault(reason)
