"""A waiver lifts what its author was shown, and nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.decide.waivers import apply_waivers, axes_in_doubt, error_id, grant, shorten_error, waived_axes
from storygate.result import AxisResult, Result, Side

AXES = st.sets(st.sampled_from("abc"))
ERRORS = st.sets(st.sampled_from(["No key.", "Base is broken."]))


def result(fallen=(), errors=(), unfinished=(), **hashes):
    axes = [AxisResult(name=name, kind="rubric", base=4, head=2, delta=-2, max_drop=0.3, status="ok") for name in "abc"]
    for axis in axes:
        axis.status = "regressed" if axis.name in fallen else "ok"
        axis.unfinished = axis.name in unfinished
    verdict = "blocked" if fallen else "error" if errors else "passed"
    head = Side(commit="c", **{"prompt_sha": "p"} | hashes)
    return Result(verdict=verdict, config="storygate.yml", head=head, axes=axes, errors=sorted(errors))


def waiver(shown, axis="all"):
    return grant(shown, axis=axis, by="maintainer", reason="Meant")


@given(AXES, ERRORS, AXES, ERRORS)
def test_all_lifts_a_later_result_only_when_its_author_saw_all_of_it(seen_axes, seen_errors, axes, errors):
    waivers = [waiver(result(seen_axes, seen_errors))]
    after = apply_waivers(result(axes, errors), waivers)
    assert (after.exit_code == 0) == (axes <= seen_axes and errors <= seen_errors)
    assert {axis.name for axis in after.axes if axis.status == "regressed"} == axes - seen_axes
    assert apply_waivers(after, waivers) == after


@given(AXES, AXES, ERRORS)
def test_a_named_axis_lifts_that_axis_and_no_error(lifted, axes, errors):
    shown = result(axes, errors)
    after = apply_waivers(shown, [waiver(shown, axis) for axis in lifted])
    assert (after.exit_code == 0) == (axes <= lifted and not errors)


@pytest.mark.parametrize(
    ("given_for", "now", "holds"),
    [
        (("p", "s"), ("p", "other"), True),
        (("p", "s"), ("later", "s"), True),
        (("p", "s"), ("other", "other"), False),
        (("p", None), ("other", None), False),
        ((None, "s"), (None, "other"), False),
        (("p", "s"), ("s", "p"), False),
    ],
)
def test_either_hash_keeps_a_waiver(given_for, now, holds):
    shown, later = (result("a", prompt_sha=prompt, source_sha=source) for prompt, source in (given_for, now))
    assert (apply_waivers(later, [waiver(shown)]).verdict == "waived") == holds
    assert waived_axes([waiver(shown)], later.head) == ({"a"} if holds else set())


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ('File "/tmp/storygate-abcdefgh/base/app.py", line 3', 'File "/var/tmp/storygate-x/base/app.py", line 4', True),
        ("3 of 16 outputs failed at head.", "5 of 24 outputs failed at head.", True),
        ("Case `fox` could not be scored.", "Case `owl` could not be scored.", True),
        ("Bad key (req_8aF3, 1c9e-beef).", "Bad key (req_77Qz, abcd-40aa).", True),
        ("openai/writer answered 401.", "openai/writer answered 404.", False),
        ("openai/writer answered 401.", "openai/critic answered 401.", False),
        ("At base, 'villain' is undefined.", "At head, 'villain' is undefined.", False),
        ("At base, 'villain' is undefined.", "At base, 'monster' is undefined.", False),
        ("/tmp/x/a.py failed.", "/tmp/x/b.py failed.", False),
    ],
)
def test_what_makes_two_errors_the_same(one, other, same):
    assert (error_id(one) == error_id(other)) == same


@given(st.text(), st.integers(0, 20))
def test_a_shortened_error_is_the_same_error(error, length):
    assert error_id(shorten_error(shorten_error(error, length), length)) == error_id(error)


@pytest.mark.parametrize(
    ("fallen", "unfinished", "lifted", "in_doubt"),
    [
        ("a", "b", "a", "b"),
        ("a", "b", "", ""),
        ("a", "", "a", ""),
        ("ab", "c", "a", ""),  # b blocks whatever c does
        ("ab", "b", "a", "b"),  # b is past its limit, but on too few samples to say so
        ("ab", "b", "ab", ""),
    ],
)
def test_which_axes_a_waiver_leaves_in_doubt(fallen, unfinished, lifted, in_doubt):
    shown = result(fallen, unfinished=unfinished)
    after = apply_waivers(shown, [waiver(shown, axis) for axis in lifted])
    assert [axis.name for axis in axes_in_doubt(after)] == list(in_doubt)
