"""The store as runs share it: at once, read-only, damaged, and across a model's versions."""

import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.messages import Reply
from storygate.gateway.store import FILE_NAME, Store
from storygate.gateway.throttle import now
from storygate.suite.config import Limits, Model
from tests.gateway.virtual_time import run

WRITER = Model(model="openai/writer")
HOLDER = """
import asyncio, pathlib, sys
from storygate.gateway.claims import Claims

async def hold():
    async with Claims(pathlib.Path(sys.argv[1])).hold("key", 0, longest_wait=1):
        print(flush=True)
        input()

asyncio.run(hold())
"""


def fill(folder, text="Kept"):
    with contextlib.closing(Store(folder)) as store:
        store.put("key", 0, "source", Reply(text, version="v"))


async def ask(gateway, key="key", number=0, version="v"):
    async def buy():
        return Reply("Bought", version=version)

    return (await gateway.reply(model=WRITER, key=key, number=number, mode="buy", buy=buy)).text


@contextlib.contextmanager
def a_run(folder):
    gateway = Gateway(Caller(Limits()), lambda: Store(folder))
    with contextlib.closing(gateway.store):
        yield gateway


@pytest.fixture
def other_run(tmp_path):
    """A process that has claimed sample 0."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as process:
        process.stdout.readline()
        yield process
        process.kill()


@pytest.mark.parametrize(("stores_it", "text"), [(True, "Kept"), (False, "Bought")])
def test_a_sample_that_another_run_is_buying_is_awaited_until_that_run_ends(tmp_path, other_run, stores_it, text):
    async def scene():
        waiting = asyncio.create_task(ask(gateway))
        assert (await ask(gateway, number=1), now()) == ("Bought", 0)
        await asyncio.sleep(10)
        assert not waiting.done()
        if stores_it:
            fill(tmp_path)
        other_run.kill()
        other_run.wait()
        assert await waiting == text
        assert now() < 11

    with a_run(tmp_path) as gateway:
        run(scene())
        assert gateway.spend().stored_calls == stores_it


def test_a_run_that_hangs_is_awaited_no_longer_than_a_call(tmp_path, other_run):
    async def scene():
        return await ask(gateway), round(now())

    with a_run(tmp_path) as gateway:
        assert run(scene()) == ("Bought", 300)


@contextlib.contextmanager
def read_only(folder):
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or 65534)  # root may write anywhere
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("still_in_its_log", [False, True])
def test_a_read_only_store_is_read_and_the_run_says_that_it_keeps_nothing(still_in_its_log):
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Store(Path(name))) as writer:
        writer.put("key", 0, "source", Reply("Kept", version="v"))
        if not still_in_its_log:
            writer.close()
        with read_only(Path(name)), a_run(Path(name)) as gateway:
            assert [run(ask(gateway, number=number)) for number in (0, 1)] == ["Kept", "Bought"]
            [trouble] = gateway.store.troubles
    assert "could not be stored" in trouble


@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: b"junk" * 500, lambda whole: whole[:5000]])
def test_a_corrupt_shard_is_named_and_the_others_are_used(tmp_path, damage):
    for shard in ("1", "2"):
        fill(tmp_path / shard, f"From {shard}")
    broken = tmp_path / "1" / FILE_NAME
    broken.write_bytes(damage(broken.read_bytes()))
    with contextlib.closing(Store(None)) as store:
        store.merge(tmp_path, fresh=False)
        assert store.get("key", 0).text == "From 2"
    [trouble] = store.troubles
    assert str(broken) in trouble


def test_a_damaged_store_begins_again_and_says_so(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"junk" * 500)
    with a_run(tmp_path) as gateway:
        assert run(ask(gateway)) == "Bought"
        assert "damaged" in gateway.store.troubles[0]
    with a_run(tmp_path) as gateway:
        assert gateway.stored("key", 0) and not gateway.store.troubles


@pytest.mark.parametrize(
    ("earlier", "later", "is_new"),
    [
        (["writer", "writer-2026-01-01"], ["writer-2026-01-01", "writer"], False),
        (["writer-20260101"], ["writer", "acme/writer", "writer-20260101"], False),
        (["writer"], ["writer-2026-01-01"], False),
        (["writer", "writer-2026-01-01"], ["writer", "writer-2026-06-01"], True),
        (["writer-2026-01-01"], ["writer-2026-06-01"], True),
        (["writer"], ["writer-2"], True),
    ],
)
def test_only_another_version_drops_a_models_samples(tmp_path, earlier, later, is_new):
    for key, versions in (("old", earlier), ("new", later)):
        with a_run(tmp_path) as gateway:
            for number in range(len(earlier)):
                run(ask(gateway, "old", number, earlier[number]))
            for number, version in enumerate(versions):
                run(ask(gateway, key, number, version))
            kept = [bool(gateway.stored("old", number)) for number in range(len(earlier))]
    assert (gateway.outdated, kept) == (is_new, [not is_new] * len(earlier))
