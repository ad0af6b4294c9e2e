"""What release 0.1.0 stored keeps serving. The hashes here are those that it printed for the same files."""

import contextlib

import pytest

from storygate.changes.git import Repository
from storygate.engine import gate
from storygate.engine.memory import tallies_key
from storygate.engine.options import Options
from storygate.gateway.messages import Reply
from storygate.gateway.store import Store
from storygate.hashing import digest

SMALL = {"cases": [{"animal": "fox"}, {"animal": "owl"}], "gate": {"samples": 1}, "variety": False}
FIELDS = {"type": "object", "properties": {"b": {"type": "string"}, "a": {"type": "string"}}}
PARAMS = {"temperature": 1, "response_format": {"type": "json_schema", "json_schema": {"name": "r", "schema": FIELDS}}}
PIPELINE = """\
X=open('prompt.md').read()
def run(case,chat):
    return chat('%s'+chat(case['animal']+X,temperature=0))
"""


@pytest.mark.parametrize(
    ("generate", "file", "text", "head_sha", "key"),
    [
        (
            {"prompt": "prompt.md", "params": PARAMS},
            "prompt.md",
            "A %s {{ animal }} {{ [1,2,3]|random }}",
            "f1d83827e889ff4d",
            "7872c5d38d08292a5ad0332d0be506f7",
        ),
        (
            {"prompt": "b.py:build"},
            "b.py",
            "def build(case):\n    return {'system':'%s','user':case['animal']}\n",
            "c3a383b438883bbf",
            "68f4daa94cf309c4d4272fa1e7c763bb",
        ),
        ({"pipeline": "b.py:run"}, "b.py", PIPELINE, "518bb888ceb326fa", "5c45afa546b417cf6749903a52ad2819"),
    ],
    ids=["template", "builder", "pipeline"],
)
def test_its_waivers_and_tallies_are_found_again(project, monkeypatch, generate, file, text, head_sha, key):
    monkeypatch.setenv("STORYGATE_CACHE_DIR", str(project.root / "store"))
    generate = {"model": "openai/writer"} | generate
    project.propose({file: text % "frightening"}, {file: text % "calm"}, generate=generate, watch=[file], **SMALL)
    with Repository(project.path) as repository:
        sides = repository.snapshot("main"), repository.snapshot("topic")
        seen = gate.preview(*sides, "storygate.yml", Options(format_1_hashes=True))
    assert seen.result.head.format_1_sha.startswith(head_sha)
    assert tallies_key(seen.comparison, [seen.result.base.format_1_sha, seen.result.head.format_1_sha]) == key


@pytest.mark.parametrize("params", [{}, PARAMS])
def test_its_outputs_are_not_bought_again(project, provider, params):
    generate = {"model": "openai/writer", "prompt": "prompt.md", "params": params}
    project.propose({}, {"prompt.md": "Of a {{ animal }}."}, generate=generate, **SMALL)
    model = ("openai/writer", params, f"{provider.url}/v1")
    with contextlib.closing(Store(project.root / "store")) as store:
        for animal in ("fox", "owl"):
            request = digest(model, [{"role": "user", "content": f"Of a {animal}."}], animal)
            store.put(digest(request, 1), 0, "source", Reply(f"An old tale of a {animal}", version="writer"))
    outputs = project.report("eval").is_("passed").result["outputs"]
    assert [output["text"] for output in outputs] == ["An old tale of a fox", "An old tale of a owl"]
    assert not provider.made("write")
