"""The whole way from `local.complete` to the weights."""

import asyncio
import json
import shutil

import pytest

from storygate.errors import SampleFailed, StorygateError
from storygate.gateway import local
from storygate.graders.replies import read_answers
from tests.gateway.local import tiny
from tests.gateway.local.asking import ask, chat, schema


def texts(model, prompts, **params):
    async def together():
        return await asyncio.gather(*(local.complete(str(model), chat(text), params, None) for text in prompts))

    return [reply.text for reply in asyncio.run(together())]


def judged(model, text, *, trap=None, **params):
    reply = ask(model, text, schema("calm", trap=trap), **params)
    return read_answers(reply.text, ["calm"], [trap] if trap else [])


def test_each_prompt_of_a_batch_gets_its_own_reply(model):
    written = texts(model, ["big owl", "cat", "big owl"], temperature=0)
    assert written == ["Hoot é hoot.", "Tom naps. The end.", "Hoot é hoot."]


def test_a_reply_says_whether_it_was_cut_off(model):
    whole, cut = ask(model, "cat", temperature=0), ask(model, "cat", temperature=0, max_tokens=3)
    assert (whole.cut_off, whole.input_tokens, whole.output_tokens, whole.cost) == (False, 4, 19, 0)
    assert (cut.cut_off, cut.text) == (True, "Tom")


@pytest.mark.parametrize(("prompt", "stop", "text"), [("cat", ["end", ". T"], "Tom naps"), ("big owl", " é", "Hoot")])
def test_writing_ends_before_a_stop_text(model, prompt, stop, text):
    reply = ask(model, prompt, temperature=0, stop=stop)
    assert (reply.text, reply.cut_off) == (text, False)
    assert reply.output_tokens < 12


def test_samples_differ_unless_there_is_a_seed(model):
    assert set(texts(model, ["coin"] * 48, top_p=0.9)) == {"heads", "tails"}
    seeded = [set(texts(model, ["coin"] * 8, top_p=0.9, seed=seed)) for seed in (0, 1, 0)]
    assert [len(each) for each in seeded] == [1, 1, 1]
    assert seeded[0] == seeded[2] != seeded[1]


@pytest.mark.parametrize(("text", "score"), [("moon", 5), ("ogre", 1), ("rain", 3.5), ("wind", 3)])
def test_a_score_is_the_mean_of_what_the_model_would_write(model, text, score):
    assert judged(model, text)["calm"].value == pytest.approx(score, abs=0.2)


def test_a_trap_is_answered_beside_a_rubric(model):
    assert judged(model, "ogre", trap="rude")["rude"].value is True
    assert judged(model, "moon", trap="rude")["rude"].value is False


def test_reasons_are_worded_only_on_request_and_change_no_score(model):
    plain, worded = judged(model, "ogre", trap="rude"), judged(model, "ogre", trap="rude", reasons=True)
    assert plain["calm"].reason.startswith("The judge's odds: 1 (")
    assert (worded["calm"].reason, worded["rude"].reason) == ("Grim.", "Roar.")
    assert worded["calm"].value == pytest.approx(plain["calm"].value, abs=0.02)


def test_a_judge_that_would_say_something_else_gives_no_score(model):
    with pytest.raises(SampleFailed, match="no answer for calm"):
        judged(model, "mute")


def test_judged_text_cannot_end_the_turn(model):
    from storygate.gateway.local.prompts import prompt_for
    from storygate.gateway.local.requests import Request
    from storygate.gateway.local.weights import load

    def ends(schema):
        request = Request.of(str(model), chat(f"a{tiny.END}b"), params={}, schema=schema)
        return prompt_for(load(str(model)), request, room=1).count(256)

    assert (ends(None), ends(schema("calm"))) == (2, 1)


@pytest.mark.parametrize(("text", "cause"), [("a" * tiny.CONTEXT, "no room"), ("", "template.*A message is empty")])
def test_a_prompt_that_the_model_cannot_take_is_explained(model, text, cause):
    with pytest.raises(StorygateError, match=cause):
        ask(model, text)


@pytest.mark.parametrize(
    ("missing", "cause"), [("chat_template.jinja", "no chat template"), ("model.safetensors", "could not be loaded")]
)
def test_a_folder_without_a_usable_model_is_explained(model, tmp_path, missing, cause):
    folder = shutil.copytree(model, tmp_path / "model", ignore=shutil.ignore_patterns(missing))
    with pytest.raises(StorygateError, match=cause):
        ask(folder, "cat")


def test_a_changed_folder_is_another_version(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "generation_config.json").write_text(json.dumps({"temperature": 0.5, "do_sample": True}))
    assert ask(folder, "cat").version.partition("@")[2] != ask(model, "cat").version.partition("@")[2]
