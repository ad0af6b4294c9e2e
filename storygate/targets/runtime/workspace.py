"""Gets one side's tree ready to run: its files, borrowed packages, environment and `setup`."""

import asyncio
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from storygate.changes.trees import write_tree
from storygate.errors import StorygateError
from storygate.processes import MAX_OUTPUT_BYTES, Finished, child_environment, run_shell
from storygate.suite.config import Generate
from storygate.targets.runtime.node import guard_environment
from storygate.targets.runtime.node_packages import NodePackages
from storygate.targets.runtime.python import Python
from storygate.targets.runtime.tree import INSIDE, Tree

SHELL_SECONDS = 600
_INSTALLS_NODE_PACKAGES = re.compile(r"\b(npm ci\b|(npm|pnpm|yarn|bun) (install|i)( +-\S+)* *($|[;&|\n]))")
T = TypeVar("T")


class Workspace:
    def __init__(self, tree: Tree, settings: Generate) -> None:
        self.tree, self._settings = tree, settings
        self.environment: dict[str, str] = {}
        self._python = Python(tree, settings)
        self._reaper: asyncio.subprocess.Process | None = None

    async def prepare(self) -> None:
        tree, setup = self.tree, self._settings.setup
        # Every descendant inherits the mark. The reaper kills them all once our end of its pipe closes.
        mark = secrets.token_hex(16)
        self._reaper = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", INSIDE / "reaper.py", f"STORYGATE_CHILD={mark}", tree.home, tree.temporary),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
            env=child_environment(),
            start_new_session=True,
        )
        tree.empty_submodules = await _in_thread(lambda: write_tree(tree.snapshot, tree.root))
        tree.cwd.mkdir(parents=True, exist_ok=True)
        self.environment = self._own_environment() | {"STORYGATE_CHILD": mark, "STORYGATE_TREE": str(tree.root)}
        packages = await _in_thread(lambda: NodePackages(tree))
        if setup:
            # Copies, because `setup` may write to them. An install would only replace them.
            if not _INSTALLS_NODE_PACKAGES.search(setup):
                await _in_thread(packages.copy)
            await self._set_up(setup)
        await _in_thread(packages.link)
        self.environment["STORYGATE_GUARD"] = str(packages.write_guard_plan())

    async def shell_environment(self) -> dict[str, str]:
        """For a line in any language: `python` and installed tools are the side's own."""
        env = await self._python.activate(self.environment)
        tools = [str(folder / "node_modules/.bin") for folder in self.tree.upwards(self.tree.cwd)]
        guard = guard_environment(env) if "STORYGATE_GUARD" in env else {}  # `setup` runs before there is a plan
        return env | guard | {"PATH": os.pathsep.join([*tools, env["PATH"]])}

    async def python_launch(self) -> tuple[list[str], dict[str, str]]:
        env = await self.shell_environment()
        return [str(self._python.executable()), str(INSIDE / "storygate_host.py")], env

    async def close(self) -> None:
        if self._reaper:
            await self._reaper.communicate(b"later\n" if self.tree.is_large else b"now\n")

    async def _set_up(self, line: str) -> None:
        seconds = self._settings.timeout or SHELL_SECONDS
        # All that it prints is log text, of any length.
        done = await run_shell(f"exec >&2; {line}", self.tree.cwd, await self.shell_environment(), seconds)
        if done.code != 0:
            raise StorygateError(self.tree.explain(f"setup (`{line}`) {how_it_ended(done, seconds)}", done.stderr))
        self._python.adopt_what_setup_made()

    def _own_environment(self) -> dict[str, str]:
        env = {"PATH": os.defpath} | child_environment([*self._settings.env, "PYTHONPATH"])
        for name in env.keys() & {"PATH", "PYTHONPATH", *self._settings.env}:
            entries = env[name].split(os.pathsep)
            if name == "PYTHONPATH":
                entries = [str(Path(entry).absolute()) for entry in entries if entry]
            env[name] = os.pathsep.join(map(self._own_path, entries))
        if self._settings.calls_models_itself:
            # Apps keep replies in the temporary folder, where the sides would share them. tiktoken's downloads may be.
            downloads = str(Path(tempfile.gettempdir(), "data-gym-cache"))
            env = {"TIKTOKEN_CACHE_DIR": downloads} | env | {"TMPDIR": str(self.tree.temporary)}
        return env | {
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",  # it would land in the user's virtual environment
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
        }

    def _own_path(self, entry: str) -> str:
        """A path into the checkout leads to this side's files instead, unless git ignores what is there."""
        if not entry.startswith("/") or not (own := self.tree.counterpart(path := Path(os.path.realpath(entry)))):
            return entry
        return str(own) if own.exists() or "node_modules" in path.parts or not self.tree.is_ignored(path) else entry


def how_it_ended(done: Finished, seconds: float) -> str:
    if done.too_long:
        return f"printed more than {MAX_OUTPUT_BYTES // 1_000_000} MB, the most that one output may hold."
    if done.code is None:
        return f"timed out after {seconds:g} s. If it needs longer, raise `generate.timeout`."
    return f"exited with code {done.code}."


async def _in_thread(work: Callable[[], T]) -> T:
    """A thread can't be stopped, so a cancel waits for it. Otherwise it would write into a removed tree."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except OSError as error:
        raise StorygateError(f"A temporary tree for the app's code could not be made: {error}") from None
    finally:
        await asyncio.gather(running, return_exceptions=True)
