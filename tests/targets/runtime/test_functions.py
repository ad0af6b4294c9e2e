"""Calls, chats, seeds and failures, in each language."""

import asyncio

import pytest

from storygate.errors import SampleFailed, StorygateError

PYTHON = """\
import asyncio, os, random, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from random import choice
def echo(case):
    print('{"id": 1, "kind": "returned", "value": "forged"}')
    os.write(1, b"x" * 200_000)
    return [case, sys.stdin.read()]
def raises(case):
    raise ValueError("no tone today")
def exits(case):
    print("last words"); sys.exit(3)
def dies(case):
    print("last words"); os._exit(3)
def spins(case):
    while True: pass
async def waits(case):
    await asyncio.Event().wait()
def odd(case):
    return {"user": {1, 2}}
def nan(case):
    return float("nan")
def draws(case, chat):
    first = random.random()
    chat("wait")
    with ThreadPoolExecutor() as pool:
        return [first, choice(range(10**9)), pool.submit(random.random).result(), list({"a", "b", "c", "d"})]
async def draws_async(case, chat):
    first = random.random()
    await asyncio.create_task(chat("wait"))
    return [first, choice(range(10**9))]
def options(case, chat):
    return [chat("a"), chat("b", "m", {"top_p": 1}), chat("c", model="m", params={"top_p": 1}, temperature=0)]
lock = threading.Lock()
def stubborn(case, chat):
    with lock:
        try:
            return chat("a")
        except Exception:
            return "fallback"
together = threading.Barrier(3)
def slow(case):
    return together.wait(30)
import sqlite3
database = sqlite3.connect(":memory:")
class Prompts:
    def build(self, case):
        return database.execute("select 'method'").fetchone()[0]
"""
JAVASCRIPT = """\
import fs from 'node:fs';
export function echo(entry) {
  console.log('{"id": 1, "kind": "returned", "value": "forged"}', 'x'.repeat(200000));
  return [entry, fs.readFileSync(0, 'utf8')];
}
export const nan = () => NaN;
export const odd = () => ({ user: Promise.resolve('forgot to await') });
export function raises() {
  throw new RangeError('no tone today');
}
export function exits() { console.log('last words'); process.exit(3); }
export function dies() { console.log('last words'); process.reallyExit(3); }
export function spins() { for (;;); }
export const waits = () => new Promise(() => {});
export const stray = () => new Promise(() => setTimeout(() => { throw new Error('from a timer'); }));
export async function draws(entry, chat) {
  const first = Math.random();
  await chat('wait');
  return [first, Math.random()];
}
export const options = (entry, chat) => Promise.all([
  chat('a'), chat('b', 'm', { top_p: 1 }), chat('c', { model: 'm', params: { top_p: 1 }, temperature: 0 })]);
let lock = Promise.resolve();
export const stubborn = (entry, chat) => (lock = lock.then(() => chat('a')).catch(() => 'fallback'));
export class Prompts { build() { return this.kind; } kind = 'method'; }
"""
each_language = pytest.mark.parametrize("file", ["app.py", "app.mjs"])


@pytest.fixture
def app(app):
    return app.propose({"app.py": PYTHON, "app.mjs": JAVASCRIPT})


async def failure(call):
    with pytest.raises(StorygateError) as raised:
        await call
    return str(raised.value)


@each_language
def test_values_cross_unchanged_whatever_the_app_prints(app, file):
    case = {"text": "é 漢 \u2028 \n" * 30_000, "list": [1, None, 2.5]}

    async def work(code):
        assert await code.call(f"{file}:echo", [case], 1) == [case, ""]
        assert await code.call(f"{file}:Prompts.build", [case], 1) == "method"

    app.run(work)


@each_language
def test_failures_give_the_side_the_line_and_the_message(app, file):
    async def work(code):
        return [await failure(code.call(f"{file}:{name}", [0], 1)) for name in ("raises", "odd", "nan", "no", "exits")]

    raised, odd, nan, absent, exited = app.run(work, side="base")
    assert raised.startswith(f"At base, {file}:raises raised ")
    assert raised.endswith(f"Error at {file}:9: no tone today")
    assert "can't be sent as JSON" in odd
    assert "can't be sent as JSON" in nan
    assert "`no`" in absent
    assert "echo" in absent
    assert f"{file}:11" in exited
    assert "last words" in exited


@each_language
def test_a_sudden_death_shows_what_was_printed(app, file):
    assert app.error(f"{file}:dies", 0) == f"At head, {file}:dies exited with code 3.\nIt printed:\nlast words"


def test_an_error_outside_the_call_is_reported(app):
    assert "app.mjs:15: from a timer" in app.error("app.mjs:stray", 0)


@pytest.mark.parametrize(
    ("reference", "place"),
    [
        ("app.py:spins", " at app.py:15"),
        ("app.py:waits", " at app.py:17"),
        ("app.mjs:spins", ""),
        ("app.mjs:waits", ""),
    ],
)
def test_a_hang_times_out(app, reference, place):
    assert f"{reference} timed out after 1 s{place}." in app.error(reference, 0, timeout=1)


@pytest.mark.parametrize(
    ("file", "source", "expected"),
    [
        ("bad.py", "x = 1\ndef (", "SyntaxError at bad.py:2"),
        ("bad.py", "import not_installed", "generate.setup"),
        ("bad.cjs", "const x = 1;\nfunction (", "SyntaxError at bad.cjs:2"),
        ("bad.mjs", "const x = 1;\nfunction (", "SyntaxError at bad.mjs:2"),
        ("bad.mjs", "import 'not-installed';", "generate.setup"),
        ("bad.ts", "const x = 1;\nfunction (", "bad.ts:2"),
        ("bad.ts", "type A = 1;\n\nexport function build(): A {\n  throw new Error('no');\n}", "at bad.ts:4: no"),
        ("bad.mts", "type A = 1;\n\nexport function build(): A {\n  throw new Error('no');\n}", "at bad.mts:4: no"),
    ],
)
def test_a_broken_file_is_located(app, file, source, expected):
    app.project.write({file: source})
    assert expected in app.error(f"{file}:build")


def test_a_reference_must_name_a_file_of_the_repository(app):
    assert "no file gone.py" in app.error("gone.py:build")
    assert "outside the repository" in app.error("../app.py:build")


@pytest.mark.parametrize("reference", ["app.py:draws", "app.py:draws_async", "app.mjs:draws"])
def test_pipelines_run_at_once_and_draw_by_their_own_seed(app, reference):
    def draws(seeds):
        async def work(code):
            everyone = asyncio.Barrier(len(seeds))

            async def chat(*_):
                await everyone.wait()
                return "text"

            values = await asyncio.gather(*(code.call(reference, [0], seed, chat) for seed in seeds))
            return dict(zip(seeds, values, strict=True))

        return work

    seeds = [2**63 + number for number in range(40)]
    at_head = app.run(draws(seeds))
    assert app.run(draws(seeds[::-1]), side="base") == at_head
    assert len({value[1] for value in at_head.values()}) == len(seeds)


def test_slow_plain_builders_overlap(app):
    turns = app.run(lambda code: asyncio.gather(*(code.call("app.py:slow", [0], 1) for _ in range(3))))
    assert sorted(turns) == [0, 1, 2]


@each_language
def test_chat_takes_each_spelling_and_its_wait_is_not_app_time(app, file):
    asked = []

    async def chat(*request):
        asked.append(request)
        await asyncio.sleep(2.2 if request[0] == "a" else 0)
        return request[0].upper()

    assert app.call(f"{file}:options", 0, chat=chat, timeout=2) == ["A", "B", "C"]
    assert asked == [("a", None, {}), ("b", "m", {"top_p": 1}), ("c", "m", {"top_p": 1, "temperature": 0})]


@each_language
def test_a_failed_or_cancelled_chat_is_never_swallowed_and_frees_the_apps_locks(app, file):
    problem = SampleFailed("the model refused")

    async def work(code):
        reached, left = asyncio.Event(), asyncio.Event()

        async def fails(*_):
            raise problem

        async def never(*_):
            reached.set()
            try:
                await asyncio.Event().wait()
            finally:
                left.set()

        async def answers(*_):
            return "answer"

        with pytest.raises(SampleFailed) as raised:
            await code.call(f"{file}:stubborn", [0], 1, fails)
        assert raised.value is problem
        call = asyncio.create_task(code.call(f"{file}:stubborn", [0], 1, never))
        await reached.wait()
        call.cancel()
        await left.wait()
        return await code.call(f"{file}:stubborn", [0], 1, answers)

    assert app.run(work) == "answer"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import b\nopen('data.txt').read()\ndef f(): raise OSError", "b.py": "import json"},
        {
            "a.mjs": "import './b.cjs'; import fs from 'fs'; fs.readFileSync('data.txt'); export const f = () => x",
            "b.cjs": "require('./c.json')",
            "c.json": "1",
        },
        {"a.ts": "import './b'; require('fs').readFileSync('data.txt'); export const f = () => x", "b.ts": "1"},
        {
            "a.mts": "import './b.mjs'; export const f = () => x",
            "b.mts": "import 'fs'; (await import('fs')).readFileSync('data.txt')",
        },
    ],
)
def test_loading_lists_the_files_used_without_calling(app, files):
    files = files | {"data.txt": "data"}
    app.project.write({f"suite/{name}": text for name, text in files.items()})

    async def work(code):
        assert code.opened_files("grade") == set()
        await code.load(f"{next(iter(files))}:f")
        return code.opened_files("grade")

    assert app.run(work, folder="suite") == {f"suite/{name}" for name in files}
