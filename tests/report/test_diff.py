import random

from hypothesis import given
from hypothesis import strategies as st

from storygate.report.diff import changed_tokens, marked_lines, shortened_diff


def marks(diff):
    return [[span.text for span in line.spans if span.changed] for line in marked_lines(diff)]


def test_only_the_changed_words_are_marked():
    diff = "--- base\n+++ head\n@@ -1 +1 @@\n-Keep it gentle, and end at home.\n+Keep it scary, and end in bed.\n same"
    assert marks(diff) == [[], [], [], ["gentle", "at home"], ["scary", "in bed"], []]


def test_a_removed_line_that_looks_like_a_header_is_an_edit():
    assert marks("--- a rule\n+-- no rule") == [["a"], ["no"]]


def test_each_setting_is_compared_with_its_own_new_value():
    assert marks("-model: a\n+model: b\n-params: 1\n+params: 2") == [["a"], ["b"], ["1"], ["2"]]


def test_text_without_spaces_is_marked_by_character():
    assert marks("-请讲一个温柔的故事\n+请讲一个可怕的故事") == [["温柔"], ["可怕"]]


def test_far_apart_edits_of_one_long_line_are_found_and_kept_in_view():
    words = random.Random(1).choices(["moon", "river", "quiet", "a", "the", "lantern"], k=50_000)
    inserted = " ".join(f"new{number}" for number in range(500))
    edited = [*words[:10], "FIRST", *words[10:25_000], inserted, *words[25_000:-10], "LAST", *words[-10:]]
    diff = f"-{' '.join(words)}\n+{' '.join(edited)}"
    removed, added = marks(diff)
    assert (removed, [text.strip() for text in added]) == ([], ["FIRST", inserted, "LAST"])
    assert len(short := shortened_diff(diff)) < len(inserted) + 2000 and "LAST" in short


class Counted(str):
    """A token that counts how often it is looked at."""

    looks = 0

    def __eq__(self, other):
        Counted.looks += 1
        return str.__eq__(self, other)

    def __hash__(self):
        Counted.looks += 1
        return str.__hash__(self)


def test_the_work_grows_linearly():
    def looks(length, kinds):
        draw = random.Random(0)
        old, new = ([Counted(draw.randrange(kinds)) for _ in range(length)] for _ in range(2))
        Counted.looks = 0
        changed_tokens(old, new)
        return Counted.looks

    for kinds in (2, 5, 10_000):
        assert looks(8000, kinds) < 6 * looks(2000, kinds)


TOKENS = st.lists(st.sampled_from(["a", "b", "c", " "]), max_size=150)


@given(TOKENS, TOKENS)
def test_what_is_left_unmarked_is_the_same_on_both_sides(old, new):
    sides = zip((old, new), changed_tokens(old, new), strict=True)
    kept = [[token for token, changed in zip(*side, strict=True) if not changed] for side in sides]
    assert kept[0] == kept[1]


@given(st.lists(st.tuples(st.sampled_from("-+ "), st.text("ab .", max_size=12)).map("".join), min_size=1))
def test_marking_loses_no_text(lines):
    assert [line.sign + line.text for line in marked_lines("\n".join(lines))] == lines
