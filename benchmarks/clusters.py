"""How well a local judge's variety clusters find a repeated premise: `python -m benchmarks.clusters [PART]`.

It draws sets from the stories that write_stories.py wrote. PART is held_out, or tuning, on which the method was chosen.
"""

import csv
import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from storygate.gateway.local import clusters
from storygate.gateway.local.embedder import load_embedder

SETS = {8: 2000, 16: 500}  # how many are drawn of each size


def draw(premises, *, size, repeats, rng):
    """A set's places among the stories. Its first `repeats` share a premise, and no other two do."""
    repeated, *others = rng.sample(premises, size - repeats + 1)
    return rng.sample(repeated, repeats) + [rng.choice(stories) for stories in others]


def measure(stories, *, writer):
    likeness = load_embedder().likeness([story["opening"] for story in stories])
    by_premise = defaultdict(list)
    for place, story in enumerate(stories):
        by_premise[story["premise"]].append(place)
    rng = random.Random(0)

    def readings(size, repeats):
        for _ in range(SETS[size]):
            places = draw(list(by_premise.values()), size=size, repeats=repeats, rng=rng)
            within = [[likeness[one][other] for other in places] for one in places]
            yield clusters.find(within), clusters.score(within)

    for size in SETS:
        planted, planted_scores = zip(*readings(size, repeats=3), strict=True)
        varied, varied_scores = zip(*readings(size, repeats=1), strict=True)
        found = statistics.mean(any({0, 1, 2} <= set(cluster) for cluster in each) for each in planted)
        alone = statistics.mean([0, 1, 2] in each for each in planted)
        false = statistics.mean(bool(each) for each in varied)
        scores = f"{statistics.mean(varied_scores):.1f} → {statistics.mean(planted_scores):.1f}"
        print(f"| {writer} | {size} | {found:.1%} | {alone:.1%} | {false:.1%} | {scores} |")


def read_stories(part):
    with (Path(__file__).parent / "data" / f"stories-{part}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main(part="held_out"):
    stories = read_stories(part)
    print("| Writer | Set of | The three are clustered | With no other | A cluster among different premises | Score |")
    print("|---|--:|--:|--:|--:|--:|")
    for writer in dict.fromkeys(story["writer"] for story in stories):
        measure([story for story in stories if story["writer"] == writer], writer=writer)


if __name__ == "__main__":
    main(*sys.argv[1:])
