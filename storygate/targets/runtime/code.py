"""One side's app code: its functions and its commands."""

import asyncio
import json
import os
from collections.abc import Callable, Coroutine, Hashable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_args

from pydantic import JsonValue

from storygate.changes.git import Snapshot
from storygate.errors import MissingFunction, SampleFailed, StorygateError
from storygate.once import Once
from storygate.processes import run_shell
from storygate.suite.config import Generate, split_function
from storygate.suite.text import beside
from storygate.targets.runtime.host import Chat, Event, Host
from storygate.targets.runtime.node import node_launch, typescript_config
from storygate.targets.runtime.tree import Tree
from storygate.targets.runtime.workspace import SHELL_SECONDS, Workspace, how_it_ended
from storygate.waits import Waits

Purpose = Literal["generate", "grade"]
FUNCTION_SECONDS = 60
_BYTES_PER_PROCESS = 400_000_000  # an interpreter with a model SDK loaded
T = TypeVar("T")


class AppCode:
    """Nothing is exported or started until first use.

    Code runs for a purpose, `generate` or `grade`. The files that it opens are noted apart for each.
    """

    def __init__(self, snapshot: Snapshot, folder: str, settings: Generate, side: str) -> None:
        self._snapshot, self._folder, self._settings, self._side = snapshot, folder, settings, side
        self._workspace: Workspace | None = None
        self._opened_earlier: dict[Purpose, set[str]] = {}  # in trees that have been replaced
        self._hosts: set[Host] = set()
        self._started: Once[Any] = Once()
        self.processes = asyncio.Semaphore(_processes_at_once())  # for work that takes a new interpreter
        self._closed = False

    async def call(
        self, reference: str, args: list[JsonValue], seed: int, chat: Chat | None = None, optional: JsonValue = None
    ) -> JsonValue:
        """What a grading `file:function` returns. `optional` is one more argument, for a function that takes it."""
        job = {"args": args, "seed": str(seed)} | ({} if optional is None else {"optional": optional})
        host = await self._grading_host(reference)
        return await host.call(reference, await self.locate(reference) | job, chat)

    async def load(self, reference: str) -> None:
        """Import a grading `file:function` without calling it."""
        host = await self._grading_host(reference)
        await host.call(reference, await self.locate(reference))

    async def _grading_host(self, reference: str) -> Host:
        return await self._once(reference, lambda: self.start_host(reference, "grade", {}))

    async def command(
        self, line: str, case: JsonValue, seed: int, env: Mapping[str, str] | None = None, waits: Waits | None = None
    ) -> str:
        workspace = await self._ready()
        variables = await self._once("shell", workspace.shell_environment) | dict(env or {})
        variables |= {"STORYGATE_SEED": str(seed), "STORYGATE_JOURNAL": str(workspace.tree.journal("generate"))}
        seconds = self._settings.timeout or SHELL_SECONDS
        stdin = json.dumps(case, ensure_ascii=False).encode(errors="backslashreplace").decode()
        async with self.processes:
            self._refuse_when_closed()
            workspace.tree.note_start()
            done = await run_shell(line, workspace.tree.cwd, variables, seconds, f"{stdin}\n", waits)
        if done.code == 0:
            return done.stdout
        message = workspace.tree.explain(f"the command `{line}` {how_it_ended(done, seconds)}", done.stderr)
        raise StorygateError(message) if done.could_not_start else SampleFailed(message)

    def opened_files(self, purpose: Purpose) -> set[str]:
        """The files of the tree that were imported or read so far, from the repository's root."""
        opened = self._workspace.tree.opened_files(purpose) if self._workspace else set()
        return opened | self._opened_earlier.get(purpose, set())

    async def has_written(self) -> bool:
        return self._workspace is not None and await asyncio.to_thread(self._workspace.tree.was_written)

    async def undo_writes(self) -> None:
        """Start again in a new tree if app code wrote a file, such as an index of placeholder embeddings."""
        if await self.has_written():
            self._opened_earlier = {purpose: self.opened_files(purpose) for purpose in get_args(Purpose)}
            await self._stop()
            await self._ready()

    @property
    def root(self) -> Path | None:
        """The tree, once there is one."""
        return self._workspace.tree.root if self._workspace else None

    async def locate(self, reference: str) -> Event:
        """The part of a job that names the function."""
        if not (parts := split_function(reference)):
            raise StorygateError(f"Write {reference} as file:function, with a Python, TypeScript or JavaScript file.")
        path = beside(self._folder, parts[0])
        if path.startswith(("../", "/")):
            raise StorygateError(f"{parts[0]} is outside the repository. App code must be committed.")
        tree = (await self._ready()).tree
        if not (tree.root / path).is_file():
            problem = f"there is no file {path}. The path in {reference} starts at the config's folder."
            raise MissingFunction(tree.explain(problem))
        return {"file": str(tree.root / path), "name": parts[1]}

    async def start_host(self, reference: str, purpose: Purpose, env: Mapping[str, str]) -> Host:
        """A new process that can run this function."""
        file = Path((await self.locate(reference))["file"])
        workspace = await self._ready()
        tree = workspace.tree
        if file.suffix == ".py":
            argv, variables = await workspace.python_launch()
        else:
            typed = file.suffix not in (".js", ".mjs", ".cjs")
            argv, variables = await self._once(
                file, lambda: node_launch(tree, workspace.environment, file, typescript_config(tree, file), typed)
            )
        self._refuse_when_closed()
        self._hosts.add(host := Host(tree, self._settings.timeout or FUNCTION_SECONDS))
        if purpose == "generate":
            tree.note_start()
        await host.start(argv, variables | dict(env) | {"STORYGATE_JOURNAL": str(tree.journal(purpose))})
        return host

    async def stop_host(self, host: Host) -> None:
        self._hosts.discard(host)
        await host.close()

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        await self._stop()

    async def _stop(self) -> None:
        await self._started.finish()
        await asyncio.gather(*map(self.stop_host, list(self._hosts)))
        if self._workspace:
            await self._workspace.close()

    async def _ready(self) -> Workspace:
        async def prepare() -> Workspace:
            self._workspace = Workspace(Tree(self._snapshot, self._folder, self._side), self._settings)
            await self._workspace.prepare()
            return self._workspace

        return await self._once("workspace", prepare)

    async def _once(self, key: Hashable, make: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Work that callers share, and that goes on when one of them is cancelled."""
        self._refuse_when_closed()
        return cast(T, await self._started.get(key, make))

    def _refuse_when_closed(self) -> None:
        if self._closed:
            raise StorygateError(f"The app code at {self._side} was stopped.")


def _processes_at_once() -> int:
    share_of_one_side = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    return max(2, min(32, share_of_one_side // _BYTES_PER_PROCESS))
