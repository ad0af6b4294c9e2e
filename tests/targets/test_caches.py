"""Apps that keep things on disk."""

import asyncio
import json
import os
from unittest import mock

from storygate.changes.git import Repository
from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.placeholders import PLACEHOLDER
from storygate.gateway.store import Store
from storygate.suite.cases import Case
from storygate.suite.config import Generate, Limits
from storygate.targets.kinds import make_target
from storygate.targets.target import Source
from storygate.targets.variant import Variant
from tests.standins.server import Response

ASK = """\
import uuid
import json, os, pathlib, tempfile, urllib.request

def post(route, **body):
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + route, json.dumps(body).encode())
    return json.load(urllib.request.urlopen(request))

def keep(file, text):
    # Samples run at once, and must never read half a file.
    draft = file.with_name(f"{file.name}.{uuid.uuid4().hex}")
    draft.write_text(text)
    draft.replace(file)

def ask(prompt):
    reply = post("/chat/completions", model="writer", messages=[{"role": "user", "content": prompt}])
    return reply["choices"][0]["message"]["content"]
"""
CACHES_ITS_LAST_STEP = """
def tell(animal):
    ask(f"Is a {animal} an animal?")
    kept = pathlib.Path(FOLDER, animal)
    if not kept.exists():
        keep(kept, ask(f"A tale of a {animal}."))
    return kept.read_text()
"""
CACHES_ALL = """
def tell(animal):
    kept = pathlib.Path(FOLDER, animal)
    if not kept.exists():
        keep(kept, ask(f"A TONE tale of a {animal}."))
    return kept.read_text()
"""
KEEPS_AN_INDEX = """
def tell(animal):
    index = pathlib.Path("index.json")
    if not index.exists():
        keep(index, json.dumps(post("/embeddings", model="small", input=["tales"])["data"][0]["embedding"]))
    return ask(f"A TONE tale of a {animal}, near {index.read_text()}.")
"""


def propose(project, source, folder="'.'", **generate):
    base, head = (
        {"app.py": ASK + source.replace("FOLDER", folder).replace("TONE", tone)} for tone in ("soothing", "calm")
    )
    settings = {"cases": [{"animal": "fox"}], "gate": {"samples": 3}, "variety": False}
    return project.propose(head, base, generate={"app": "app.py:tell", **generate}, **settings)


def tales(provider):
    return [call.prompt for call in provider.made("write") if "tale" in call.prompt]


def test_each_sample_is_its_own_answer_in_spite_of_a_cache(project, provider):
    outcome = propose(project, CACHES_ALL, "tempfile.gettempdir()").check().is_("passed")
    assert sorted(tales(provider)) == ["A calm tale of a fox."] * 3 + ["A soothing tale of a fox."] * 3
    assert PLACEHOLDER not in outcome.read("result.json")


def test_a_cache_of_one_step_is_found_while_sampling(project, provider):
    provider.interfere = lambda call: provider.answer(call, "Yes.") if "Is a" in call.prompt else None
    project.commit({"app.py": ASK + CACHES_ITS_LAST_STEP.replace("FOLDER", "'.'")})

    async def two_samples(snapshot):
        source = Source(label="head", snapshot=snapshot, folder="", settings=Generate(app="app.py:tell"))
        variant = Variant(target=make_target(source), cases={"fox": Case("fox", {"animal": "fox"})})
        gateway = Gateway(Caller(Limits()), lambda: Store(None))
        try:
            return [await variant.sample("fox", number, gateway=gateway, mode="buy") for number in (0, 1)]
        finally:
            await source.close()
            await gateway.close()

    with mock.patch.dict(os.environ, project.env), Repository(project.path) as repository:
        outcomes = asyncio.run(two_samples(repository.snapshot("main")))
    assert len({outcome.trace.output for outcome in outcomes}) == len(tales(provider)) == 2


def test_a_cache_that_is_out_of_reach_is_an_error(project, provider, tmp_path):
    (tmp_path / "cache").mkdir()
    log = propose(project, CACHES_ALL, repr(str(tmp_path / "cache"))).check().is_("error").log
    assert "Turn the cache off" in log
    assert not provider.calls


def test_an_index_of_placeholders_is_built_again(project, provider):
    chat, vector = provider.handle_json, [0.25, 0.75]
    embeddings = Response({"object": "list", "model": "small", "data": [{"index": 0, "embedding": vector}]})
    provider.handle_json = lambda *request: embeddings if request[1].endswith("/embeddings") else chat(*request)
    propose(project, KEEPS_AN_INDEX).check().is_("passed")
    assert {prompt.partition("near ")[2] for prompt in tales(provider)} == {f"{json.dumps(vector)}."}
