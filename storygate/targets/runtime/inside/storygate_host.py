"""Runs the app's Python functions for storygate. The messages are described in storygate/targets/runtime/host.py.

Imports and plain functions run in order on the main thread, as in a script. Behind a slow function, others move to
a pool. Plain pipelines get a thread each, and everything async shares one event loop. An app's samples each get
a process: a fork of this one, or this one alone.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import json
import os
import queue
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio

    from storygate.targets.runtime.inside import storygate_app as app
    from storygate.targets.runtime.inside import storygate_failures as failures
    from storygate.targets.runtime.inside import storygate_fork as forks
    from storygate.targets.runtime.inside import storygate_loader as loader
    from storygate.targets.runtime.inside import storygate_network as network
    from storygate.targets.runtime.inside import storygate_random as seeds
else:
    import storygate_failures as failures
    import storygate_journal  # noqa: F401
    import storygate_loader as loader
    import storygate_random as seeds

    if "STORYGATE_RECORDER" in os.environ:  # only an app needs these
        import storygate_app as app
        import storygate_fork as forks
        import storygate_network as network

SLOW_SECONDS = 0.5
POOL_THREADS = 16
own_threads: set[int | None] = {os.getpid()}  # by the system's numbers, which begin with the process's own


class Abandoned(BaseException):
    """Unwinds a job that storygate no longer waits for. `except Exception` in the app lets it through."""


class Job:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request, self.id = request, request["id"]
        self.chats: dict[int, Future[str]] = {}
        self.numbers = itertools.count()
        self.abandoned = False
        self.thread: int | None = None
        self.task: asyncio.Task[None] | None = None
        self.fork: forks.Fork | None = None


class Host:
    def __init__(self, tree: Path, requests: int, events: int) -> None:
        self.tree, self.requests = tree, requests
        self.events = os.fdopen(events, "wb")
        self.lock = threading.RLock()
        self.jobs: dict[int, Job] = {}
        self.waiting: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self.functions: dict[tuple[str, str], Callable[..., Any] | BaseException] = {}
        self.importing = threading.Lock()
        self.calling_since: float | None = None
        self.loop: asyncio.AbstractEventLoop | None = None
        self.loop_thread: threading.Thread | None = None

    def send(self, kind: str, job: Job, **fields: object) -> None:
        self.write(message(kind, job, **fields))

    def write(self, line: str) -> None:
        with self.lock:
            self.events.write(line.encode() + b"\n")
            self.events.flush()

    def listen(self) -> None:
        with contextlib.suppress(OSError):
            for line in os.fdopen(self.requests, "rb"):
                self.receive(json.loads(line))
        os._exit(0)

    def receive(self, message: dict[str, Any]) -> None:
        if message["kind"] == "call":
            self.jobs[message["id"]] = Job(message)
            self.waiting.put(self.jobs[message["id"]])
            return
        job = self.jobs[message["id"]]
        if message["kind"] == "reply":
            job.chats.pop(message["chat"]).set_result(message["text"])
        elif message["kind"] == "where":
            self.send("here", job, place=failures.place_of_work(job.thread, job.task))
        else:
            with self.lock:
                self.jobs.pop(job.id).abandoned = True
            for reply in job.chats.values():
                reply.set_exception(Abandoned())
            if job.fork:
                job.fork.kill()
            if job.task and self.loop:
                self.loop.call_soon_threadsafe(job.task.cancel)

    def work(self) -> None:
        while True:
            job = self.waiting.get()
            if not job.abandoned:
                job.thread = threading.get_ident()
                self.send("started", job)
                self.attempt(job, self.begin)

    def help_when_slow(self) -> None:
        while not (self.calling_since and time.monotonic() - self.calling_since > SLOW_SECONDS):
            time.sleep(SLOW_SECONDS / 5)
        for _ in range(POOL_THREADS):
            start(self.work)

    def attempt(self, job: Job, step: Callable[[Job], None]) -> None:
        try:
            step(job)
        except BaseException as error:
            self.write(self.failure(job, error))

    def begin(self, job: Job) -> None:
        function = self.function(job.request["file"], job.request["name"])
        if isinstance(function, BaseException):
            self.write(self.failure(job, function))
        elif "fork" in job.request:
            self.begin_fork(function, job)
        elif "fields" in job.request:
            self.write(self.run_app(function, job))
        elif "args" not in job.request:
            self.send("returned", job)
        elif job.request["chat"] and not inspect.iscoroutinefunction(function):
            start(self.attempt, job, functools.partial(self.call, function))
        else:
            self.calling_since = time.monotonic()
            try:
                self.call(function, job)
            finally:
                self.calling_since = None

    def begin_fork(self, function: Callable[..., Any], job: Job) -> None:
        def in_the_fork() -> str:
            network.call_from(**job.request["fork"])
            return self.run_app(function, job)

        def report(fork: forks.Fork) -> None:
            line, code = fork.wait()
            self.write(line or message("failed", job, message=f"exited with code {code}."))

        forks.import_what_forks_needed()
        if not forks.is_safe(own_threads, {self.requests, self.events.fileno()}):
            self.send("failed", job, message="can't be forked.", cause="unforkable")
            return
        job.fork = forks.Fork(in_the_fork)
        start(report, job.fork)
        if job.abandoned:
            job.fork.kill()

    def run_app(self, function: Callable[..., Any], job: Job) -> str:
        """The message that ends the job."""
        request = job.request
        seeds.seed_numpy(request["seed"])
        try:
            value = seeds.seeded(request["seed"]).run(app.run, function, request["args"], request["fields"])
            line = message("returned", job, value=value)
        except BaseException as error:
            line = self.failure(job, error)
        return message("failed", job, message=network.bypassed[0], cause="bypass") if network.bypassed else line

    def failure(self, job: Job, error: BaseException) -> str:
        cause = "missing" if isinstance(error, loader.Missing) else None
        told = str(error) if isinstance(error, loader.Unusable) else failures.describe(error)
        return message("failed", job, message=told, cause=cause)

    def function(self, file: str, name: str) -> Callable[..., Any] | BaseException:
        """The function, or why it can't be had. A failed import is not tried again for every case."""
        with self.importing:
            if (file, name) not in self.functions:
                try:
                    self.functions[file, name] = seeds.seeded(0).run(loader.find_function, self.tree, Path(file), name)
                except BaseException as error:
                    self.functions[file, name] = error
            return self.functions[file, name]

    def call(self, function: Callable[..., Any], job: Job) -> None:
        job.thread, context = threading.get_ident(), seeds.seeded(job.request["seed"])
        chat = [functools.partial(self.chat, job)] if job.request["chat"] else []
        args = job.request["args"]
        if "optional" in job.request and loader.needs_more(function, args):
            args = [*args, job.request["optional"]]
        value = context.run(function, *args, *chat)
        if inspect.isawaitable(value):
            loop = self.event_loop()

            def schedule() -> None:
                job.thread, job.task = threading.get_ident(), loop.create_task(self.finish(job, value))

            loop.call_soon_threadsafe(schedule, context=context)
        else:
            self.send("returned", job, value=value)

    async def finish(self, job: Job, value: Awaitable[Any]) -> None:
        try:
            self.send("returned", job, value=await value)
        except BaseException as error:
            self.write(self.failure(job, error))

    def chat(self, job: Job, /, prompt: object, *options: object, **named: object) -> str | Awaitable[str]:
        reply: Future[str] = Future()
        reply.set_running_or_notify_cancel()  # so that the app giving up on it can't cancel it
        with self.lock:
            if not job.abandoned:
                number = next(job.numbers)
                job.chats[number] = reply
                self.send("chat", job, chat=number, prompt=prompt, options=[*options, named])
            else:  # not at once, in case the app retries for ever
                threading.Timer(0.1, reply.set_exception, [Abandoned()]).start()
        return awaited(reply) if threading.current_thread() is self.loop_thread else reply.result()

    def event_loop(self) -> asyncio.AbstractEventLoop:
        import asyncio

        def run(loop: asyncio.AbstractEventLoop) -> None:
            while True:
                with contextlib.suppress(SystemExit, KeyboardInterrupt):  # the task that raised it reports it
                    loop.run_forever()

        with self.lock:
            if not self.loop:
                # Before Python 3.10, a lock made at import is bound to the main thread's loop.
                is_bound = sys.version_info < (3, 10) and threading.current_thread() is threading.main_thread()
                with contextlib.suppress(RuntimeError):
                    self.loop = asyncio.get_event_loop() if is_bound else None
                self.loop = self.loop or asyncio.new_event_loop()
                self.loop_thread = start(run, self.loop)
            return self.loop


def message(kind: str, job: Job, **fields: object) -> str:
    try:
        return json.dumps({"kind": kind, "id": job.id, **fields}, allow_nan=False, default=plain)
    except (TypeError, ValueError, RecursionError) as error:
        did = "passed chat" if kind == "chat" else "returned"
        raise loader.Unusable(f"{did} something that can't be sent as JSON: {error}.") from None


async def awaited(reply: Future[str]) -> str:
    import asyncio

    return await asyncio.wrap_future(reply)


def plain(value: Any) -> object:
    """Pydantic models, dataclasses, NumPy and exact numbers as the data that they hold."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "as_integer_ratio"):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a value of type {type(value).__name__}")


def start(target: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    own_threads.add(thread.native_id)
    return thread


def main() -> None:
    requests, events = sys.argv[1:]
    del sys.argv[1:], sys.path[0]
    del sys.modules["__main__"].__file__  # or multiprocessing would run this file again in each worker
    for descriptor in (requests, events):
        os.set_inheritable(int(descriptor), False)
    seeds.install()
    if "STORYGATE_RECORDER" in os.environ:
        network.stop_bypasses()
    host = Host(Path(os.environ["STORYGATE_TREE"]), int(requests), int(events))
    start(host.listen)
    start(host.help_when_slow)
    host.work()


if __name__ == "__main__":
    main()
