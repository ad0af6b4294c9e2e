from hypothesis import given
from hypothesis import strategies as st

from storygate.gateway.local.tokens import defused, fork, shared_start


@given(st.lists(st.lists(st.integers(0, 1), max_size=5), min_size=1))
def test_the_shared_start_is_the_longest(sequences):
    start = shared_start(sequences)
    assert all(sequence[: len(start)] == start for sequence in sequences)
    following = {tuple(sequence[len(start) :][:1]) for sequence in sequences}
    assert len(following) > 1 or following == {()}


def test_choices_need_a_token_each():
    assert fork([[7, 8, 1], [7, 8, 2, 9]]) == ([7, 8], [1, 2])
    assert fork([[7, 1], [7, 2, 3], [7, 2, 4]]) is None
    assert fork([[7], [7, 2]]) is None


@given(st.lists(st.sampled_from(["<|end|>", "<|", "end", "|>", "<s>", " "])).map("".join))
def test_no_control_token_survives_in_judged_text(text):
    safe = defused(text, ["<|end|>", "<s>"])
    assert "<|end|>" not in safe and "<s>" not in safe
    assert safe.replace(" ", "") == text.replace(" ", "")
