"""Variety by a local judge, from the grader's own message to its reading of the reply."""

import asyncio

import pytest

from storygate.errors import Outage
from storygate.gateway import local
from storygate.graders import variety
from tests.gateway.local import tiny

# isort: split
from storygate.gateway.local import comparing, embedder

OPENINGS = {
    "rabbit": "A little rabbit named Pip found a fallen star.",
    "owl": "Fern baked cake with honey.",
    "otter": "The shy otter named Juno found a fallen star.",
    "lamb": "Clover sailed down the river.",
    "bear": "Milo found the fallen star.",
}
WORDS = ["found", "fallen", "star", "baked", "cake", "honey", "sailed", "down", "river"]


class LocalJudge:
    def __init__(self, model):
        self.model = model

    async def ask(self, *, system, user, schema, read, sitting):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        return read((await local.complete(str(self.model), messages, {}, schema)).text)


def read(model, openings):
    return asyncio.run(variety.read_set(LocalJudge(model), openings, 0))


@pytest.fixture(autouse=True)
def tiny_embedder(tmp_path, monkeypatch):
    monkeypatch.setattr(embedder, "MODEL", str(tiny.save_embedder(tmp_path / "embedder", WORDS)))
    embedder.load_embedder.cache_clear()
    yield
    embedder.load_embedder.cache_clear()


def test_one_story_with_three_heroes_is_a_cluster(model):
    reading = read(model, OPENINGS)
    assert reading.clusters == [["bear", "otter", "rabbit"]]
    assert reading.score < 3


def test_different_stories_are_not(model):
    reading = read(model, {case: OPENINGS[case] for case in ("rabbit", "owl", "lamb")})
    assert reading.clusters == []
    assert reading.score > 4.5


def test_the_judge_scores_a_set_that_the_embedder_cannot_read(model, monkeypatch):
    monkeypatch.setattr(comparing, "prompt_for", lambda weights, *_, **__: weights.encode(f"uno{tiny.END}"))
    reading = read(model, {"one": "el conejo encontró una estrella", "two": "la nutria horneó un pastel"})
    assert (reading.score, reading.clusters) == (pytest.approx(2, abs=0.1), [])
    assert "only in English" in reading.note


def test_an_embedder_that_cannot_be_loaded_is_an_outage(model, tmp_path, monkeypatch):
    monkeypatch.setattr(embedder, "MODEL", str(tmp_path))
    with pytest.raises(Outage, match="variety: false"):
        read(model, OPENINGS)
