"""How an app's function is called. The frameworks here are stand-ins with the same shapes."""

import pytest

from storygate.errors import StorygateError
from storygate.targets.returns import output_of

CASE = {"question": "Why?", "tone": "calm"}
FRAMEWORKS = {
    "fastapi.py": """\
class Query:
    def __init__(self, default): self.default = default
class Depends:
    def __init__(self, dependency=None): self.dependency = dependency
class JSONResponse:
    media_type = "application/json"
    def __init__(self, body, status_code=200): self.body, self.status_code = body, status_code
""",
    "starlette.py": """\
class Request:
    def __init__(self, scope, receive): self.receive = receive
    async def body(self): return (await self.receive())["body"]
""",
    "agents.py": "class RunResult:\n    final_output = 'Done.'",
}
PYTHON = """\
import asyncio, functools, os
from typing import Annotated
from agents import RunResult
from fastapi import Depends, JSONResponse, Query
from starlette import Request

class Client:
    def __init__(self, model="small"): self.model = model

class Bot:
    def __init__(self, client: Client, tone): self.client, self.tone = client, tone
    def ask(self, question): return [self.client.model, self.tone, question]

class Plain:
    def __init__(self, tone="brisk"): self.tone = tone
    @functools.cache
    def ask(self, question): return [self.tone, question]

def session():
    state = ["open"]
    try:
        yield state
    finally:
        state.clear()

async def user(): return "guest"

async def route(question: str, db: Annotated[list, Depends(session)], who=Depends(user), limit: int = Query(5)):
    return [question, db, who, limit]

async def raw(request: Request): return JSONResponse(await request.body())
def broken(question): return JSONResponse(b"Sorry.", 500)
def invoke(input, config=None, *, context=None, tone=None): return [input, context, tone]
def agent(question): return RunResult()
def needs(question, history: list): ...
def unset(question): return os.environ["DATABASE_URL"]
def split(question): yield from (b"\\xc3", b"\\xa9")
def own_loop(question): return asyncio.run(asyncio.sleep(0, question))
"""
JAVASCRIPT = """\
import 'server-only';
import './old.cjs';
export const POST = async (request) => Response.json(await request.json());
export const PUT = async ({ request }) => new Response(new Blob([`0:"${(await request.json()).tone}"\\n`]).stream());
export const PATCH = () => new Response('Sorry.', { status: 500 });
export const streamed = () => new Response(ReadableStream.from(['Do', 'ne.']));
export const plain = (request) => request;
export function pages(req, res) { setTimeout(() => res.status(200).json({ asked: req.body.question })); }
export async function events(req, res) {
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  res.write(`data: ${req.body.question}\\n\\n`);
  res.end();
}
export const compare = (request, response) => request + response;
export const refuses = (req, res) => res.status(503).send('Sorry.');
class Result { usage = {}; finishReason = 'stop'; get text() { return 'Done.'; } }
export const generated = async () => new Result();
"""


@pytest.fixture
def outputs(app):
    """What each `(function, args)` gives, or its error's text."""

    def outputs(file, *calls):
        async def work(code):
            host = await code.start_host(f"{file}:any", "generate", {"STORYGATE_RECORDER": "http://127.0.0.1:1/none"})
            found = []
            for name, args in calls:
                job = await code.locate(f"{file}:{name}") | {"args": args, "fields": CASE, "seed": "1"}
                try:
                    found.append(output_of(await host.call(name, job)))
                except StorygateError as error:
                    found.append(str(error))
            return found

        return app.run(work)

    app.project.write({"old.cjs": "require('server-only');"})
    app.propose(FRAMEWORKS | {"app.py": PYTHON, "app.mjs": JAVASCRIPT, "page.py": "TITLE = 'Chat'"})
    return outputs


def test_a_constructor_gets_its_arguments_from_the_case(outputs):
    calls = [("Bot.ask", None), ("Bot.ask", {"tone": "warm"}), ("Bot.ask", ["How?"]), ("Plain.ask", None)]
    assert outputs("app.py", *calls) == [
        ["small", "calm", "Why?"],
        ["small", "warm", "Why?"],
        ["small", "calm", "How?"],
        ["brisk", "Why?"],
    ]


def test_a_python_route_gets_what_its_framework_would_give(outputs):
    route, raw, broken = outputs("app.py", ("route", None), ("raw", None), ("broken", None))
    assert (route, raw) == (["Why?", ["open"], "guest", 5], CASE)
    assert "answered with status 500: Sorry." in broken


def test_arguments_go_by_name_and_leave_other_defaults_alone(outputs):
    assert outputs("app.py", ("invoke", {"input": "Hi", "context": {}})) == [["Hi", {}, None]]


def test_what_python_returns_is_unwrapped(outputs):
    assert outputs("app.py", ("agent", None), ("split", None), ("own_loop", None)) == ["Done.", "é", "Why?"]


def test_errors_name_the_fix(outputs):
    needs, unset = outputs("app.py", ("needs", None), ("unset", None))
    assert "args: {history: a_field}" in needs
    assert "`generate.env` lists" in unset
    assert "move its model call into one" in outputs("page.py", ("main", None))[0]


def test_a_route_handler_gets_a_request(outputs):
    calls = [("POST", None), ("POST", {"a": 1}), ("PUT", None), ("plain", None), ("generated", None), ("PATCH", None)]
    *answers, failure = outputs("app.mjs", *calls)
    assert answers == [CASE, {"a": 1}, "calm", CASE, "Done."]
    assert "answered with status 500: Sorry." in failure


def test_a_responses_stream_may_hold_text(outputs):
    assert outputs("app.mjs", ("streamed", None)) == ["Done."]


def test_a_handler_may_write_to_its_response(outputs):
    calls = [("pages", None), ("events", None), ("compare", ["a", "b"]), ("refuses", None)]
    *answers, failure = outputs("app.mjs", *calls)
    assert answers == [{"asked": "Why?"}, "Why?", "ab"]
    assert "answered with status 503: Sorry." in failure
