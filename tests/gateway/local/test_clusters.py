from hypothesis import given
from hypothesis import strategies as st

from storygate.gateway.local import clusters
from storygate.gateway.local.gist import gist, shared_words


def likeness(size, pairs):
    rows = [[1.0 if one == other else 0.05 for other in range(size)] for one in range(size)]
    for (one, other), value in pairs.items():
        rows[one][other] = rows[other][one] = value
    return rows


def test_three_openings_cluster_at_a_likeness_that_is_too_weak_for_two():
    assert clusters.find(likeness(8, {(1, 4): 0.25, (1, 6): 0.25, (4, 6): 0.25, (2, 3): 0.25})) == [[1, 4, 6]]


def test_a_close_pair_drags_in_no_opening_that_is_like_just_one_of_them():
    assert clusters.find(likeness(8, {(0, 1): 0.95, (1, 2): 0.25})) == [[0, 1]]


def test_a_larger_set_needs_more_likeness():
    three = {(0, 1): 0.2, (0, 2): 0.2, (1, 2): 0.2}
    assert clusters.find(likeness(8, three)) == [[0, 1, 2]]
    assert clusters.find(likeness(32, three)) == []


def test_the_score_runs_from_unrelated_openings_to_copies():
    assert clusters.score(likeness(4, {})) == 5
    assert clusters.score(likeness(4, {(0, 1): 1})) == 3
    assert clusters.score(likeness(4, {(0, 1): 1, (2, 3): 1})) == 1


@given(st.dictionaries(st.tuples(st.integers(0, 2), st.integers(3, 5)), st.floats(-1, 1)))
def test_no_opening_is_in_two_clusters_and_the_score_is_on_the_scale(pairs):
    members = [place for cluster in clusters.find(likeness(6, pairs)) for place in cluster]
    assert len(members) == len(set(members))
    assert 1 <= clusters.score(likeness(6, pairs)) <= 5


def test_the_gist_leaves_out_who_the_hero_is():
    rabbit, otter = "A little rabbit named Pip found a star.", "The shy otter called Juno found the star!"
    assert gist(rabbit) == gist(otter) == "found star"


def test_a_headline_keeps_its_words():
    assert gist("Ten Ways to Save Water") == "Ten Ways Save Water"
    assert gist("No.") == "No."


def test_only_words_that_tell_stories_apart_count_as_shared():
    bicycle = "Once upon a time, in a cozy village, Rusty wobbled on a bicycle."
    assert shared_words(bicycle, "Once upon a time, in a cozy village, Rusty knitted a scarf.") == 0
    assert shared_words(bicycle, "The bicycles were wobbling.") == 1


def test_openings_of_stock_words_alone_are_alike_only_as_copies():
    assert shared_words("Once upon a time.", "Once upon a time.") == 1
    assert shared_words("Once upon a time.", "The moon shone.") == 0
