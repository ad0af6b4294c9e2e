"""The shortcuts that make local models fast give what plain transformers gives."""

import pytest

from tests.gateway.local import tiny
from tests.gateway.local.tiny import torch

# isort: split
from storygate.gateway.local import eight_bit, reader, sampling
from storygate.gateway.local.params import Sampling
from storygate.gateway.local.rows import Rows
from storygate.gateway.local.weights import Weights

RUBRIC = list(range(10, 60))
ARCHITECTURES = {
    "llama": {},
    "granite": {},
    "qwen2": {},
    "phi3": {},
    "gpt2": {},
    "gemma3_text": {"head_dim": 16, "sliding_window": 128},
    "mixtral": {"num_local_experts": 2},
}
needs_x86 = pytest.mark.skipif(not eight_bit.is_supported(), reason="8-bit layers are for x86 CPUs")


@pytest.fixture(autouse=True)
def one_thread_and_no_gradients():
    torch.set_num_threads(1)
    with torch.inference_mode():
        yield


def weights(architecture="llama"):
    network = tiny.untrained(architecture, initializer_range=0.1, **ARCHITECTURES[architecture])
    return Weights(architecture, "v1", network, tokenizer=None)


def plain_logits(model, tokens):
    return model.network(torch.tensor([tokens])).logits[0, -1]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_padded_batch_writes_what_each_prompt_would_alone(architecture):
    model = weights(architecture)
    prompts, lengths = [[*RUBRIC, 1], [*RUBRIC, 2, 3, 4], [*RUBRIC, 1]], [3, 40, 5]
    rows = reader.Reader(model).read(prompts)
    written = rows.write(sampling.most_likely, lambda row, tokens: len(tokens) == lengths[row])
    for prompt, tokens, length in zip(prompts, written, lengths, strict=True):
        plain = model.network(torch.tensor([prompt + tokens])).logits[0].argmax(dim=-1)
        assert tokens == plain[len(prompt) - 1 :][:length].tolist()


def test_a_shared_start_is_kept_and_changes_no_logits(monkeypatch):
    model, fed, feed = weights(), [], Rows.feed
    monkeypatch.setattr(Rows, "feed", lambda rows, tokens: (fed.extend(tokens[0]), feed(rows, tokens)))
    reading = reader.Reader(model)
    for ending in ([1, 2], [3], [4, 5, 6], [7]):
        fed.clear()
        assert torch.allclose(
            reading.read([RUBRIC + ending]).logits[0], plain_logits(model, RUBRIC + ending), atol=1e-4
        )
    assert fed == [7]


def test_kept_starts_are_bounded(monkeypatch):
    monkeypatch.setattr(reader, "KEPT_TOKENS", 120)
    reading = reader.Reader(weights())
    for first in [1, 1, 2, 2, 3, 3]:
        reading.read([[first, *RUBRIC]])
    assert [start[0] for start in reading._kept] == [2, 3]


@pytest.mark.parametrize(("top_k", "top_p"), [(None, 1), (5, 1), (40, 0.5), (None, 0.3), (None, 0.999)])
def test_the_candidates_are_those_of_transformers(top_k, top_p):
    logits = torch.randn(3, 2000, generator=torch.Generator().manual_seed(0)) * 2
    kept = tiny.transformers.TopKLogitsWarper(top_k or 2000)(None, logits)
    kept = tiny.transformers.TopPLogitsWarper(top_p)(None, kept)
    odds, tokens = sampling.candidates(logits, top_k=top_k, top_p=top_p)
    spread = torch.zeros_like(logits).scatter(1, tokens, odds / odds.sum(dim=1, keepdim=True))
    assert torch.allclose(spread, kept.softmax(dim=-1), atol=1e-5)


def test_tokens_are_drawn_by_their_odds():
    sampler = sampling.Sampler(Sampling(temperature=0.5, seed=0), generation_config=None)
    logits = torch.tensor([[1.0, 0.0, 3.0]]).log()
    drawn = [sampler.choose(logits, [[]]).item() for _ in range(1000)]
    assert 70 < drawn.count(0) < 130 and drawn.count(1) == 0


@pytest.mark.parametrize(("penalty", "chosen"), [("presence_penalty", [0, 0, 1]), ("frequency_penalty", [0, 1, 1])])
def test_penalties_count_what_each_row_has_written(penalty, chosen):
    sampler = sampling.Sampler(Sampling.of({"temperature": 0, penalty: 1}), generation_config=None)
    logits = torch.tensor([[1.5, 0, -9], [1.5, 0, -9], [0.5, 0, -9]])
    assert sampler.choose(logits, [[0, 2], [0, 0], [0, 2]]).tolist() == chosen
    assert sampler.choose(logits, [[], [], []]).tolist() == [0, 0, 0]


@needs_x86
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_eight_bits_keep_the_logits_close(architecture):
    model = weights(architecture)
    exact = plain_logits(model, RUBRIC)
    eight_bit.convert(model.network)
    assert 0 < (plain_logits(model, RUBRIC) - exact).norm() < 0.1 * exact.norm()


@needs_x86
def test_one_huge_input_erases_neither_its_token_nor_the_others():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(128, 32), torch.randn(2, 128)
    layer.weight[:, 0], inputs[0, 0] = 0, 100
    errors = (eight_bit.EightBitLinear(layer)(inputs) - layer(inputs)).norm(dim=1) / layer(inputs).norm(dim=1)
    assert errors[0] < 0.15 and errors[1] < 0.03
