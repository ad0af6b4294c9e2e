"""One side's app code: its functions and its commands."""

import asyncio
import json
import os
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar, cast

from pydantic import JsonValue

from storygate.changes.git import Snapshot
from storygate.errors import SampleFailed, StorygateError
from storygate.once import Once
from storygate.processes import run_shell
from storygate.suite.config import Generate, split_function
from storygate.suite.text import beside
from storygate.targets.runtime.host import Chat, Host
from storygate.targets.runtime.memory import IN_MEMORY, room_in_memory
from storygate.targets.runtime.node import node_launch, typescript_config
from storygate.targets.runtime.tree import Tree
from storygate.targets.runtime.workspace import SHELL_SECONDS, Workspace, how_it_ended

__all__ = ["AppCode", "Chat"]

FUNCTION_SECONDS = 60
_BYTES_PER_COMMAND = 400_000_000  # an interpreter with a model SDK loaded
_CANNOT_RUN = (126, 127)
T = TypeVar("T")


class AppCode:
    """Nothing is exported or started until first use."""

    def __init__(self, snapshot: Snapshot, folder: str, settings: Generate, side: str) -> None:
        self._snapshot, self._folder, self._settings, self._side = snapshot, folder, settings, side
        self._workspace: Workspace | None = None
        self._hosts: list[Host] = []
        self._started: Once[Any] = Once()
        self._commands = asyncio.Semaphore(_commands_at_once())
        self._closed = False

    async def call(self, reference: str, args: list[JsonValue], seed: int, chat: Chat | None = None) -> JsonValue:
        """What `file:function` returns. With `chat`, the function gets a chat function as its last argument."""
        return await self._run(reference, {"args": args, "seed": str(seed), "chat": chat is not None}, chat)

    async def load(self, reference: str) -> None:
        """Import `file:function` without calling it, so that `loaded_files` knows what it needs."""
        await self._run(reference, {}, None)

    async def command(self, line: str, case: JsonValue, seed: int) -> str:
        workspace = await self._ready()
        env = await self._once("shell", workspace.shell_environment) | {"STORYGATE_SEED": str(seed)}
        seconds = self._settings.timeout or SHELL_SECONDS
        stdin = json.dumps(case, ensure_ascii=False).encode(errors="backslashreplace").decode()
        async with self._commands:
            self._refuse_when_closed()
            done = await run_shell(line, workspace.tree.cwd, env, seconds, f"{stdin}\n")
        if done.code == 0:
            return done.stdout
        message = workspace.tree.explain(f"the command `{line}` {how_it_ended(done, seconds)}", done.stderr)
        raise StorygateError(message) if done.code in _CANNOT_RUN else SampleFailed(message)

    async def loaded_files(self) -> set[str]:
        """The project's files that functions have imported or read so far, from the repository's root."""
        return self._workspace.tree.loaded_files() if self._workspace else set()

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        await self._started.finish()
        await asyncio.gather(*(host.close() for host in self._hosts))
        if self._workspace:
            await self._workspace.close()

    async def _run(self, reference: str, request: dict[str, JsonValue], chat: Chat | None) -> JsonValue:
        if not (parts := split_function(reference)):
            raise StorygateError(f"Write {reference} as file:function, with a Python, TypeScript or JavaScript file.")
        path = beside(self._folder, parts[0])
        if path.startswith(("../", "/")):
            raise StorygateError(f"{parts[0]} is outside the repository. App code must be committed.")
        workspace = await self._ready()
        file = workspace.tree.root / path
        if not file.is_file():
            raise StorygateError(
                workspace.tree.explain(
                    f"there is no file {path}. The path in {reference} starts at the config's folder."
                )
            )
        typed = file.suffix not in (".py", ".js", ".mjs", ".cjs")
        config = None if file.suffix == ".py" else typescript_config(workspace.tree, file)

        async def start() -> Host:
            if file.suffix == ".py":
                argv, env = await workspace.python_launch()
            else:
                argv, env = await node_launch(workspace.tree, workspace.environment, file, config, typed)
            self._hosts.append(host := Host(workspace.tree, self._settings.timeout or FUNCTION_SECONDS))
            await host.start(argv, env)
            return host

        host = await self._once((file.suffix == ".py", typed, config), start)
        return await host.call(reference, {"file": str(file), "name": parts[1], **request}, chat)

    async def _ready(self) -> Workspace:
        async def prepare() -> Workspace:
            # What `setup` adds can't be known ahead, so its tree stays on disk.
            in_memory = not self._settings.setup and room_in_memory(self._snapshot)
            parent = IN_MEMORY if in_memory else self._snapshot.repository.scratch
            self._workspace = Workspace(Tree(self._snapshot, self._folder, self._side, parent), self._settings)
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


def _commands_at_once() -> int:
    share_of_one_side = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    return max(2, min(32, share_of_one_side // _BYTES_PER_COMMAND))
