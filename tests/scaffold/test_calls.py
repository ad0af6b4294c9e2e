import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storygate.scaffold.calls.graph import CallGraph
from storygate.scaffold.calls.python import outline_python
from storygate.scaffold.calls.script import outline_script
from storygate.scaffold.shape import placeholder_cases, shape_of
from storygate.suite.placeholders import PLACEHOLDER
from storygate.suite.values import map_leaves

CREATE = "client.chat.completions.create(messages=x)"
CREATE_JS = "client.chat.completions.create({ messages })"


def graph_of(files):
    return CallGraph([(outline_python if p.endswith(".py") else outline_script)(p, text) for p, text in files.items()])


def leading(files):
    graph = graph_of(files)
    return {name: distance for function, distance in graph.distance.items() for name in graph.references(function)}


@pytest.mark.parametrize(
    "path, head, call, asks",
    [
        ("a.py", "", "self.client.beta.chat.completions.parse(x)", True),
        ("a.py", "", "Anthropic().messages.stream(x)", True),
        ("a.py", "", "client.models.generate_content(x)", True),
        ("a.py", "from litellm import acompletion as go", "go(x)", True),
        ("a.py", "from agents import Runner", "Runner.run(agent, x)", True),
        ("a.py", "from langchain_openai import ChatOpenAI", "(prompt | llm).invoke(x)", True),
        ("a.py", "URL = base + '/chat/completions'", "requests.post(URL, json=x)", True),
        ("a.py", "URL = base + '/chat/completions'", "requests.post(HOOK, json=x)", False),
        ("a.py", "import asyncio, agents", "asyncio.run(x)", False),
        ("a.py", "", "command.invoke(x)", False),
        ("a.py", "from twilio.rest import Client", "client.messages.create(body=x)", False),
        ("a.py", "", "client.embeddings.create(x)", False),
        ("a.py", "", "'client.chat.completions.create(x)'", False),
        ("a.ts", "import { generateObject as go } from 'ai';", "go<Reply>({ prompt: x })", True),
        ("a.js", "const { streamText } = require('ai');", "streamText({ prompt: x })", True),
        ("a.ts", "import { run } from '@openai/agents';", "run(agent, x)", True),
        ("a.ts", "", "(await getClient())!.responses?.create(x)", True),
        ("a.tsx", "import { generateText } from './lorem';", "<p>{generateText(x)}</p>", False),
    ],
)
def test_a_model_call_is_told_from_its_lookalikes(path, head, call, asks):
    body = f"def f(x):\n    return {call}" if path.endswith(".py") else f"export const f = async (x) => {call};"
    assert leading({path: f"{head}\n{body}"}) == ({f"{path}:f": 0} if asks else {})


def test_python_callers_are_followed_through_imports_and_methods():
    files = {
        "src/shop/llm.py": f"class Llm:\n    def __init__(self, key): ...\n    def get(self, x): return {CREATE}\n"
        f"    def complete(self, x): return self.get(x)",
        "src/shop/__init__.py": "from .desk import answer",
        "src/shop/desk.py": "from .llm import Llm\nllm = Llm('k')\ndef answer(q): return llm.complete(q)\n"
        "def cached(q): return CACHE.get(q)",
        "web.py": "from shop import answer as reply\ndef route(q):\n    picked = reply\n    return picked(q)",
        "other.py": "def answer(q): return 1\ndef unrelated(q): return answer(q) + task.complete()",
    }
    assert leading(files) == {
        "src/shop/desk.py:llm.get": 0,
        "src/shop/llm.py:Llm.get": 0,
        "src/shop/llm.py:Llm.complete": 1,
        "src/shop/desk.py:llm.complete": 1,
        "src/shop/desk.py:answer": 2,
        "web.py:route": 3,
    }


@pytest.mark.parametrize(
    "code, name",
    [
        ("export default async function go(x) { return CALL }", "default"),
        ("export default (x) => CALL", "default"),
        ("function go(x) { return CALL }\nexport { go as reply };", "reply"),
        ("function go(x) { return CALL }\nmodule.exports = { go };", "go"),
        ("function go(x) { return CALL }\nmodule.exports = go;", "default"),
        ("exports.go = async (x) => CALL", "go"),
        ("export const go = cache(async (x) => CALL)", "go"),
        ("export class Bot { async go(x) { return CALL } }", "Bot.go"),
        ("class Bot { constructor(key) {} go = (x) => CALL }\nexport const bot = new Bot('k');", "bot.go"),
        ("export const api = { go(x) { return CALL } }", "api.go"),
        ("function go(x) { return CALL }", None),
        ("app.post('/', async (request) => CALL)", None),
    ],
)
def test_a_script_function_is_named_as_it_is_exported(code, name):
    files = {"a.ts": code.replace("CALL", CREATE_JS)}
    assert len(graph_of(files).model_calls) == 1
    assert [*leading(files)] == ([f"a.ts:{name}"] if name else [])


def test_script_callers_are_followed_through_aliases_and_index_files():
    files = {
        "src/lib/ai/call.ts": f"export const ask = (x) => {CREATE_JS}",
        "src/lib/ai/index.ts": "export * from './call.js';",
        "src/app/actions.ts": "import { ask } from '@/lib/ai';\nexport function answer(q) { return ask(q) }",
    }
    assert leading(files) == {"src/lib/ai/call.ts:ask": 0, "src/app/actions.ts:answer": 1}


@pytest.mark.parametrize(
    "path, body, has_output",
    [
        (
            "a.py",
            "try:\n        ask(x)\n        return {'ok': True}\n    except Exception as e:\n        return str(e)",
            False,
        ),
        ("a.py", "if 'yes' in ask(x):\n        return True\n    return False", True),
        ("a.py", "yield from ask(x)", True),
        ("a.js", "try { ask(x); return 'sent' } catch (e) { return e.message }", False),
        ("a.js", "if (ask(x)) return 'spam'; return 'ham'", True),
        ("a.js", "const text = ask(x); return { text }", True),
    ],
)
def test_a_status_is_no_output(path, body, has_output):
    code = f"def f(x):\n    {body}" if path.endswith(".py") else f"export function f(x) {{ {body} }}"
    assert graph_of({path: code}).find(f"{path}:f").returns == has_output


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=10))
def test_exactly_the_functions_that_reach_the_call_lead_to_it(edges):
    bodies = {n: [f"f{callee}(x)" for caller, callee in edges if caller == n] for n in range(6)}
    bodies[0].append(CREATE)
    code = "\n".join(f"def f{n}(x): return [{', '.join(calls)}]" for n, calls in bodies.items())
    expected = {0}
    for _ in range(6):
        expected |= {caller for caller, callee in edges if callee in expected}
    assert leading({"a.py": code}).keys() == {f"a.py:f{n}" for n in expected}


@pytest.mark.parametrize(
    "path, code, case",
    [
        (
            "a.py",
            "def f(text: str, count: int, tone: Literal['dry', 'warm'], model, history, extra=1): ...",
            {"text": "?", "count": 3, "tone": "dry", "model": "m", "history": []},
        ),
        (
            "a.py",
            "class Size(Enum):\n    S = 's'\nclass Ask(BaseModel):\n    text: str = Field(..., min_length=1)\n"
            "    sizes: list[Size]\n    limit: int = 3\ndef f(body: Ask): return body.limit",
            {"body": {"text": "?", "sizes": ["s"]}},
        ),
        (
            "a.py",
            "def build(t): return t['subject'] + ', '.join(t['tags'])\ndef f(ticket): return build(ticket)",
            {"ticket": {"subject": "?", "tags": ["?"]}},
        ),
        ("a.py", "def f(messages: List[Dict]): ...", {"messages": [{"role": "user", "content": "?"}]}),
        (
            "a.py",
            "class Llm: ...\ndef f(client: OpenAI, llm: Llm, text, model: str | None): ...",
            {"text": "?", "model": None},
        ),
        ("a.py", "def f():\n    data = request.get_json() or {}\n    data['city']", {"request": {"city": "?"}}),
        (
            "a.js",
            "export function f(req, res) { const { city } = req.body; res.send(req.method + req.body.day) }",
            {"req": {"city": "?", "day": "?"}},
        ),
        (
            "a.ts",
            "export function f({ query, n, depth = 2 }: { query: string; n: number }, pets: Pet[], more?: string) {"
            " return pets.map((pet) => pet.name) }",
            {"options1": {"query": "?", "n": 3}, "pets": [{"name": "?"}]},
        ),
        (
            "a.ts",
            "export async function f(req) { const { messages } = await req.json(); convertToModelMessages(messages) }",
            {"req": {"messages": [{"role": "user", "parts": [{"type": "text", "text": "?"}]}]}},
        ),
    ],
)
def test_a_case_has_the_shape_that_the_function_reads(path, code, case):
    graph = graph_of({path: code})
    [first, *_] = placeholder_cases(shape_of(graph.uses_of(graph.find(f"{path}:f")), model="m"))
    shown = map_leaves(first, lambda value: "?" if PLACEHOLDER.fullmatch(str(value)) else value)
    assert shown == {"id": "placeholder-1"} | case
