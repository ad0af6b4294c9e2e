"""Apps that keep things on disk, through the whole gate."""

import json

from storygate.gateway.placeholders import PLACEHOLDER
from tests.standins.server import Response

ASK = """\
import json, os, pathlib, tempfile, urllib.request

def post(route, **body):
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + route, json.dumps(body).encode())
    return json.load(urllib.request.urlopen(request))

def ask(prompt):
    reply = post("/chat/completions", model="writer", messages=[{"role": "user", "content": prompt}])
    return reply["choices"][0]["message"]["content"]
"""
CACHES_ITS_LAST_STEP = """
def tell(animal):
    ask(f"Is a {animal} an animal?")
    kept = pathlib.Path(FOLDER, animal)
    if not kept.exists():
        story = ask(f"A TONE tale of a {animal}.")
        if "placeholder" in story:
            raise ValueError("not a story")
        kept.write_text(story)
        return story
    return kept.read_text()
"""
CACHES_ALL = """
def tell(animal):
    kept = pathlib.Path(FOLDER, animal)
    if not kept.exists():
        kept.write_text(ask(f"A TONE tale of a {animal}."))
    return kept.read_text()
"""
KEEPS_AN_INDEX = """
def tell(animal):
    index = pathlib.Path("index.json")
    if not index.exists():
        index.write_text(json.dumps(post("/embeddings", model="small", input=["tales"])["data"][0]["embedding"]))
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


def test_a_cache_that_only_real_replies_fill_is_found_too(project, provider):
    provider.write = lambda prompt: "SIGNATURE" if "tale" in prompt else "Yes."
    provider.interfere = lambda call: provider.answer(call, "Yes.") if "Is a" in call.prompt else None
    propose(project, CACHES_ITS_LAST_STEP).check().is_("passed")
    assert len(tales(provider)) == 6
    project.check("--force").is_("passed")  # now the store fills it
    assert len(tales(provider)) == 6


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
