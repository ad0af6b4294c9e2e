import asyncio
import contextlib
import os
from pathlib import Path

import pytest

from storygate.changes.git import Repository
from storygate.errors import StorygateError
from storygate.suite.config import Generate
from storygate.targets.runtime.code import AppCode


class App:
    """A project whose code is run directly, with no gate around it. Base is `main`, and head the working tree."""

    def __init__(self, project):
        self.project, self.path = project, project.path

    def propose(self, base, head=None):
        self.project.commit({".gitignore": "node_modules\n.venv\ndist\n"} | base)
        self.project.git("switch", "--quiet", "--create", "topic")
        self.project.commit(head or {})
        return self

    def run(self, work, side="head", folder="", **settings):
        """What `work(code)` comes to."""

        async def main():
            with Repository(self.path) as repository:
                snapshot = repository.snapshot("main") if side == "base" else repository.working_tree()
                code = AppCode(snapshot, folder, Generate(command="unused", **settings), side)
                try:
                    return await asyncio.wait_for(work(code), 90)
                finally:
                    await code.close()

        return asyncio.run(main())

    def call(self, reference, *args, chat=None, seed=1, **options):
        return self.run(lambda code: code.call(reference, [*args], seed, chat), **options)

    def command(self, line, case=None, **options):
        return self.run(lambda code: code.command(line, case, 7), **options)

    def error(self, reference, *args, **options):
        with pytest.raises(StorygateError) as raised:
            self.call(reference, *args, **options)
        message = str(raised.value)
        assert "Traceback" not in message
        assert "/tree/" not in message
        return message

    def both(self, reference, **options):
        return [self.call(reference, side=side, **options) for side in ("base", "head")]


def is_running(pid):
    """A zombie has ended, whether or not the machine's init collects it."""
    with contextlib.suppress(OSError):
        os.kill(pid, 0)
        return not Path("/proc").exists() or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    return False


@pytest.fixture
def app(project, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return App(project)
