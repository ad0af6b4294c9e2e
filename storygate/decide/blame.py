"""Which edit made an axis fall. docs/blame.md explains the method.

A mixture is head with some edits reverted. Each suspect, one edit or two, predicts how much of the fall a mixture
keeps. The scores say how well each predicts. The next mixture is the one on which likely suspects disagree most.
"""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import ceil, exp, log
from statistics import fmean

from storygate.decide.evidence import Evidence
from storygate.decide.ledger import ALL_CASES, Ledger, Observation
from storygate.decide.planner import Job
from storygate.decide.policy import CUT_OFF, Policy
from storygate.decide.stopping import PRIOR_NOISE, Spread, assess, within_cases
from storygate.result import VARIETY

Reverted = frozenset[int]  # the edits that a mixture lacks, or that a suspect blames
Share = Callable[[Sequence[bool]], float]  # whether a mixture has each of a suspect's edits -> how much of the fall

MOST_CASES = 8
OUTPUTS_A_STEP = 8
MOST_STEPS = 24
SURE_ENOUGH_TO_TRY = 0.8  # to put head without the suspect through the gate
SURE_ENOUGH_TO_NAME = 0.97
_CHANCE_OF_TWO_CAUSES = 0.1
_CHANCE_OF_A_FALSE_BLOCK = 0.02  # so a suspect whose revert failed the gate isn't ruled out, though it is never named
_MOST_FAILED_TRIES = 3
# The ways in which two causes may work, each with its chance: they add up, either is enough, or it takes both.
_WAYS_OF_TWO: dict[Share, float] = {lambda has: sum(has) / 2: 0.45, any: 0.45, all: 0.1}
_ONE_FOR_EACH_AXIS: dict[Share, float] = {lambda has: has[0]: 0.3, lambda has: has[1]: 0.3}
# These look much like one cause, so they are weighed only once a single revert has proved too little.
_UNEQUAL: dict[Share, float] = {lambda has: (3 * has[0] + has[1]) / 4: 1, lambda has: (has[0] + 3 * has[1]) / 4: 1}


@dataclass(frozen=True)
class DrawJobs:
    """Draw these jobs. Their variant is head without the `reverted` edits, or else base or head."""

    reverted: Reverted
    jobs: list[Job]


@dataclass(frozen=True)
class Confirm:
    """Put head without these edits through the gate."""

    reverted: Reverted


@dataclass(frozen=True)
class Name:
    """These edits did it."""

    reverted: Reverted


def variant_of(reverted: Reverted) -> str:
    return f"head without edit {' and '.join(str(number + 1) for number in sorted(reverted))}"


@dataclass(frozen=True)
class Focus:
    """Where the fall shows best."""

    axes: list[str]
    cases: list[str]


def find_focus(ledger: Ledger, policy: Policy, blocking: Sequence[str]) -> Focus:
    """`blocking` has the worst axis first."""
    evidence = Evidence(ledger, policy)
    limits = {axis: policy.limits[axis] for axis in blocking if axis in policy.limits}
    series = {axis: evidence.series(axis, limit) for axis, limit in limits.items()}
    over = [axis for axis, one in series.items() if one.over]
    # A clear fall ends the run, and another axis may then be over its limit by chance.
    axes = [axis for axis in over if assess(series[axis]).settled]
    floors = {axis: cases for axis, limit in limits.items() if (cases := evidence.floor_cases(axis, limit))}
    if floors and not axes:
        return Focus(list(floors), sorted({case for cases in floors.values() for case in cases})[:MOST_CASES])
    axes = axes or ([CUT_OFF] if CUT_OFF in blocking else over[:1])
    if not axes:
        return Focus([VARIETY], [ALL_CASES])

    def fall(case: str) -> float:
        samples = [ledger.scored(variant, case) for variant in policy.variants]
        base, head = (fmean(_score(one, axis) for one in side for axis in axes) for side in samples)
        return base - head

    return Focus(axes, sorted(evidence.cases, key=fall, reverse=True)[:MOST_CASES])


class Search:
    def __init__(self, ledger: Ledger, policy: Policy, *, focus: Focus, edits: int) -> None:
        cases = focus.cases
        self._ledger, self._policy, self._axes, self._cases = ledger, policy, focus.axes, cases
        self._edits = frozenset(range(edits))
        self._tried: set[Reverted] = set()
        self._unusable: set[Reverted] = set()
        self._passes: dict[Reverted, bool] = {}
        self._steps = 0
        # Cases that were picked for their fall owe some of it to chance, so base and head are drawn anew for them.
        were_picked = cases != [ALL_CASES] and len(cases) < len(Evidence(ledger, policy).cases)
        drawn = itertools.product(policy.variants, cases)
        self._left_out = {(variant, case): ledger.count(variant, case) for variant, case in drawn if were_picked}

    def cannot_run(self, reverted: Reverted) -> None:
        self._unusable.add(reverted)
        self._tried.discard(reverted)
        self._passes[reverted] = False

    def gated(self, reverted: Reverted, *, passes: bool) -> None:
        """The outcome of a `Confirm`."""
        self._passes[reverted] = passes
        if reverted != self._edits and all(self._ledger.count(variant_of(reverted), case) for case in self._cases):
            self._tried.add(reverted)

    def next_move(self) -> DrawJobs | Confirm | Name | None:
        """None when no cause can be named."""
        if len(self._edits) > 1 and (jobs := self._fresh_ends()):
            return DrawJobs(frozenset(), jobs)
        beliefs = self._beliefs()
        if not beliefs or sum(not passes for passes in self._passes.values()) >= _MOST_FAILED_TRIES:
            return None
        suspect = max(beliefs, key=lambda one: beliefs[one])
        if self._passes.get(suspect) and beliefs[suspect] >= SURE_ENOUGH_TO_NAME:
            return Name(suspect)
        if suspect not in self._passes and beliefs[suspect] >= SURE_ENOUGH_TO_TRY:
            return Confirm(suspect)
        if self._steps >= MOST_STEPS:
            return None
        if (mixture := self._most_telling(beliefs)) is None:
            return None
        self._steps += 1
        self._tried.add(mixture)
        variant = variant_of(mixture)
        return DrawJobs(
            mixture, [Job(variant, case, self._ledger.count(variant, case) + self._step) for case in self._cases]
        )

    @property
    def _step(self) -> int:
        """Samples of each case. A reading of variety is a whole set of outputs."""
        return 1 if self._cases == [ALL_CASES] else ceil(OUTPUTS_A_STEP / len(self._cases))

    def _fresh_ends(self) -> list[Job]:
        jobs = [Job(variant, case, count + self._step) for (variant, case), count in self._left_out.items()]
        return [job for job in jobs if self._ledger.count(job.variant, job.case) < job.count]

    def _beliefs(self) -> dict[Reverted, float]:
        """The probability of each suspect."""
        weights: dict[Reverted, float] = {}
        for size, chance in ((1, 1 - _CHANCE_OF_TWO_CAUSES), (2, _CHANCE_OF_TWO_CAUSES)):
            suspects = list(map(frozenset, itertools.combinations(sorted(self._edits), size)))
            weights |= {one: log(chance / len(suspects)) for one in suspects}
        for suspect in weights:
            weights[suspect] += log(_CHANCE_OF_A_FALSE_BLOCK) * (self._passes.get(suspect) is False)
        if len(weights) <= 1:
            return dict.fromkeys(weights, 1)
        base, head = self._policy.variants
        variants = {self._edits: base, frozenset[int](): head} | {
            mixture: variant_of(mixture) for mixture in self._tried
        }
        for axis in self._axes:
            means = _Means({mixture: self._scores(variant, axis) for mixture, variant in variants.items()})
            for suspect in weights:
                fits = [means.fit(suspect, share) + log(chance) for share, chance in self._ways(suspect).items()]
                weights[suspect] += max(fits) + log(sum(exp(fit - max(fits)) for fit in fits))
        most = max(weights.values())
        total = sum(exp(weight - most) for weight in weights.values())
        return {suspect: exp(weight - most) / total for suspect, weight in weights.items()}

    def _ways(self, suspect: Reverted) -> dict[Share, float]:
        if len(suspect) == 1:
            return {any: 1}
        one_was_too_little = any(self._passes.get(frozenset([edit])) is False for edit in suspect)
        return (
            _WAYS_OF_TWO
            | (_ONE_FOR_EACH_AXIS if len(self._axes) > 1 else {})
            | (_UNEQUAL if one_was_too_little else {})
        )

    def _scores(self, variant: str, axis: str) -> list[list[float]]:
        samples = (self._ledger.scored(variant, case)[self._left_out.get((variant, case), 0) :] for case in self._cases)
        return [[_score(sample, axis) for sample in of_case] for of_case in samples]

    def _most_telling(self, beliefs: dict[Reverted, float]) -> Reverted | None:
        """From head without the likeliest suspect, changes one edit at a time for as long as that tells more."""
        likely = sorted(beliefs.items(), key=lambda entry: -entry[1])[:60]

        def disagreement(mixture: Reverted) -> float:
            if mixture in self._unusable or not mixture or mixture == self._edits:
                return -1
            kept = [(len(suspect - mixture) / len(suspect), belief) for suspect, belief in likely]
            average = sum(share * belief for share, belief in kept) / sum(belief for _, belief in kept)
            return sum(belief * (share - average) ** 2 for share, belief in kept)

        best = likely[0][0]
        while True:
            better = max((best ^ {edit} for edit in sorted(self._edits)), key=disagreement)
            if disagreement(better) <= disagreement(best) * 1.05 and disagreement(best) >= 0:
                return best
            if disagreement(better) < 0:
                return None
            best = better


class _Means:
    """One axis's mean on each mixture, base and head among them."""

    def __init__(self, scores: dict[Reverted, list[list[float]]]) -> None:
        noise = sum((within_cases(cases) for cases in scores.values()), Spread(PRIOR_NOISE, 1)).variance
        self._means = {mixture: fmean(map(fmean, cases)) for mixture, cases in scores.items()}
        self._weights = {
            mixture: len(cases) ** 2 / sum(noise / len(case) for case in cases) for mixture, cases in scores.items()
        }

    def fit(self, suspect: Collection[int], share: Share) -> float:
        """The log-likelihood of a line through the means, which falls as the suspect's share grows."""
        weights, total = self._weights, sum(self._weights.values())
        shares = {mixture: share([edit not in mixture for edit in sorted(suspect)]) for mixture in weights}
        centre = sum(weights[mixture] * shares[mixture] for mixture in weights) / total
        spread = sum(weights[mixture] * (shares[mixture] - centre) ** 2 for mixture in weights)
        slope = (
            sum(weights[mixture] * (shares[mixture] - centre) * self._means[mixture] for mixture in weights) / spread
        )
        return min(0, slope) ** 2 * spread / 2


def _score(sample: Observation, axis: str) -> float:
    if axis == CUT_OFF and axis not in sample.scores:
        return 1 if sample.cut_off else 5
    return sample.scores[axis]
