"""Clusters and a variety score, from how alike each two openings are.

The thresholds were set on the tuning stories of benchmarks/clusters.py.
"""

import itertools
import math
import statistics

Likeness = list[list[float]]  # near 0 for unrelated openings, and 1 for the same words

# In a set of eight. Three openings are seldom alike by chance, and two often are.
GROUP_LIKENESS = 0.165
PAIR_LIKENESS = 0.35
# A larger set has more chance likenesses, so both rise by this each time that it doubles.
RISE = 0.03
COPY_LIKENESS = 0.65  # from here on, one opening counts as a copy of the other


def find(likeness: Likeness) -> list[list[int]]:
    """Keeps joining the two groups that are most alike on average, while they are alike enough."""
    rise = RISE * math.log2(max(len(likeness) / 8, 1))
    groups = [[place] for place in range(len(likeness))]

    def between(pair: tuple[list[int], list[int]]) -> float:
        return statistics.fmean(likeness[one][other] for one, other in itertools.product(*pair))

    while len(groups) > 1:
        first, second = max(itertools.combinations(groups, 2), key=between)
        if between((first, second)) < GROUP_LIKENESS + rise:
            break
        groups.remove(second)
        first.extend(second)

    def is_cluster(group: list[int]) -> bool:
        return len(group) > 2 or (len(group) == 2 and likeness[group[0]][group[1]] >= PAIR_LIKENESS + rise)

    return [sorted(group) for group in groups if is_cluster(group)]


def score(likeness: Likeness) -> float:
    """5 when no opening resembles another, and 1 when each has a copy. A count of clusters would move in jumps."""
    sameness = []
    for place, row in enumerate(likeness):
        nearest = max(row[:place] + row[place + 1 :], default=0)
        share = (nearest - GROUP_LIKENESS) / (COPY_LIKENESS - GROUP_LIKENESS)
        sameness.append(min(max(share, 0), 1))
    return round(5 - 4 * statistics.fmean(sameness), 2)
