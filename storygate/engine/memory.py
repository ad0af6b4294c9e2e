"""What one run hands on to the next: tallies in its comment, and its failures in the store."""

from collections import defaultdict
from collections.abc import Collection

from storygate.decide.ledger import ALL_CASES, Ledger, Observation
from storygate.decide.policy import Policy
from storygate.engine.comparison import Comparison
from storygate.engine.sampler import Sampler
from storygate.gateway.store import oldest_valid
from storygate.hashing import digest
from storygate.redaction import redact_message
from storygate.result import VARIETY, Result, SideName, Tallies


def tallies_key(comparison: Comparison, prompt_shas: list[str | None]) -> str:
    return digest(prompt_shas, comparison.ruler_sha, list(comparison.ruler.axes), comparison.cases)[:32]


def carried_tallies(comparison: Comparison, result: Result) -> Tallies | None:
    """The previous comment's, when they are of the same prompts and ruler, and have not expired."""
    tallies, sides = comparison.options.carried, [side for side in (result.base, result.head) if side]
    if not tallies or comparison.options.fresh or tallies.created < oldest_valid():
        return None
    hashes = ([side.prompt_sha for side in sides], [side.format_1_sha for side in sides])
    return tallies if any(tallies.key == tallies_key(comparison, shas) for shas in hashes) else None


def ledger_from(tallies: Tallies | None, comparison: Comparison, policy: Policy) -> Ledger:
    if tallies is None:
        return Ledger()
    ledger = Ledger({str(side): count for side, count in tallies.failures.items()})
    cut_off, sampled = set(tallies.cut_off_samples), set(policy.cases)
    under_floor = _samples_under_floor(tallies, comparison)
    for side, rows_by_case in tallies.scores.items():
        for case, rows in zip(comparison.cases, rows_by_case, strict=True):
            for number, row in rows.items() if case in sampled else ():
                observation = Observation(
                    variant=side,
                    case=case,
                    number=number,
                    scores=dict(zip(tallies.axes, row, strict=True)),
                    cut_off=(side, case, number) in cut_off,
                    under_floor=frozenset(under_floor[side, case, number]),
                )
                ledger.add(observation)
    for side, scores in tallies.variety.items() if policy.variety_max_drop is not None else ():
        for number, score in enumerate(scores):
            ledger.add(Observation(variant=side, case=ALL_CASES, number=number, scores={VARIETY: score}))
    return ledger


def _samples_under_floor(tallies: Tallies, comparison: Comparison) -> dict[tuple[SideName, str, int], set[str]]:
    axes: dict[tuple[SideName, str, int], set[str]] = defaultdict(set)
    for side, case, number, axis in tallies.under_floor_samples:
        axes[side, case, number].add(axis)
    for axis, case in tallies.under_floor:  # release 0.1 named the case alone, so its low scores tell the samples
        for side, rows_by_case in tallies.scores.items():
            for number, row in rows_by_case[comparison.cases.index(case)].items():
                if row[tallies.axes.index(axis)] < (comparison.ruler.axes[axis].floor or 0):
                    axes[side, case, number].add(axis)
    return axes


def tallies_of(
    ledger: Ledger, comparison: Comparison, result: Result, *, reached: Collection[str], carried: Tallies | None
) -> Tallies:
    """An unreached case is left out, since its scores alone would not show that its samples are alike."""
    axes, sides = list(comparison.ruler.axes), list(comparison.surveys)
    kept = {(side, case): ledger.scored(side, case) for side in sides for case in reached}
    samples = [(side, observation) for (side, _), observations in kept.items() for observation in observations]

    def rows(side: SideName, case: str) -> dict[int, list[float]]:
        return {one.number: [one.scores[axis] for axis in axes] for one in kept.get((side, case), [])}

    def failures(side: SideName) -> int:
        return ledger.earlier_failures[side] + sum(len(ledger.failed(side, case)) for case in reached)

    return Tallies(
        key=tallies_key(comparison, [side.prompt_sha for side in (result.base, result.head) if side]),
        created=carried.created if carried else comparison.gateway.started,
        versions=comparison.gateway.versions,
        fresh=carried.fresh if carried else comparison.options.fresh,
        axes=axes,
        scores={side: [rows(side, case) for case in comparison.cases] for side in sides},
        variety={side: ledger.scores(side, ALL_CASES, VARIETY) for side in sides},
        under_floor_samples=[
            (side, one.case, one.number, axis) for side, one in samples for axis in sorted(one.under_floor)
        ],
        cut_off_samples=[(side, one.case, one.number) for side, one in samples if one.cut_off],
        failures={side: failures(side) for side in sides},
    )


class StoredFailures:
    """The store keeps only what succeeded, so without these a repeated run would wash its failures out."""

    def __init__(self, comparison: Comparison, cases: Collection[str]) -> None:
        self._gateway = comparison.gateway
        self._keys: dict[tuple[str, str], str] = {}
        for side, survey in comparison.surveys.items():
            prompts = survey.prompt_sha(comparison.cases)
            self._keys |= {(side, case): digest("failures", prompts, comparison.ruler_sha, case) for case in cases}

    def recall(self, sampler: Sampler, *, counted: bool) -> None:
        """`counted` says that carried tallies have them already."""
        for (side, case), key in self._keys.items():
            failures = self._gateway.store.failures(key, self._gateway.since or 0)
            sampler.pass_over(side, case, failures)
            for number, reason in () if counted else failures.items():
                sampler.ledger.add(Observation(variant=side, case=case, number=number, failure=reason))

    def remember(self, ledger: Ledger) -> None:
        """A case that never worked gets a clean second try."""
        for (side, case), key in self._keys.items():
            for failed in ledger.failed(side, case) if ledger.count(side, case) else []:
                self._gateway.store.add_failure(key, failed.number, redact_message(str(failed.failure)))
