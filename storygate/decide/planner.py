"""Which samples to buy next. The gate, calibration and the simulator all ask this one function."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil

from storygate.decide.evidence import Evidence
from storygate.decide.failures import could_hide_a_drop, lean_to_head
from storygate.decide.ledger import ALL_CASES, Ledger
from storygate.decide.policy import Policy
from storygate.decide.stopping import baseline_target, next_wave, to_meet_disasters

FEW_FLOOR_CASES = 2  # when no more trip a floor, their base is sampled to the cap, since it may do the same
_FIRST_WAVE_OUTPUTS = 16  # a side needs about this many to pass, so few reached cases get them at once
_WITNESS_CASES = 8


@dataclass(frozen=True)
class Job:
    """Bring one case of one variant up to this many scored samples."""

    variant: str
    case: str
    count: int


def plan(ledger: Ledger, policy: Policy) -> list[Job]:
    """The next wave. With no jobs, the run is over."""
    if jobs := first_wave(ledger, policy):
        return jobs
    if policy.base is None:
        return _unmet(ledger, _for_a_baseline(ledger, policy))
    evidence = Evidence(ledger, policy)
    if jobs := _unmet(ledger, _for_pairs(ledger, policy, evidence)):
        return jobs
    return _unmet(ledger, [*_for_the_axes(ledger, policy, evidence), *_for_variety(policy, evidence)])


def first_wave(ledger: Ledger, policy: Policy, *, on_top: bool = False) -> list[Job]:
    """The minimum of every case. `on_top` adds it to what the ledger has, as a rerun does."""
    least = policy.least
    if least < policy.most:
        enough = ceil(_FIRST_WAVE_OUTPUTS / max(1, len(policy.cases)))
        least = max(least, min(enough, policy.spread(least, len(policy.cases))))
    counts = dict.fromkeys(policy.cases, least)
    if policy.variety_max_drop is not None:
        counts[ALL_CASES] = policy.least
    jobs = [
        Job(variant, case, count + (ledger.count(variant, case) if on_top else 0))
        for case, count in counts.items()
        for variant in policy.variants
    ]
    return _unmet(ledger, jobs)


def is_unfinished(ledger: Ledger, policy: Policy, axis: str) -> bool:
    """Whether this axis would get more samples if nothing else blocked."""
    alone = replace(policy, limits={axis: policy.limits[axis]}, variety_max_drop=None, cut_offs_block=False)
    return any(job.case in policy.cases for job in plan(ledger, alone))


def _unmet(ledger: Ledger, jobs: Iterable[Job]) -> list[Job]:
    wanted: dict[tuple[str, str], int] = {}
    for job in jobs:
        if job.count > wanted.get((job.variant, job.case), ledger.count(job.variant, job.case)):
            wanted[job.variant, job.case] = job.count
    return [Job(variant, case, count) for (variant, case), count in wanted.items()]


def _on_both_sides(policy: Policy, case: str, counts: tuple[int, int]) -> list[Job]:
    return [Job(variant, case, count) for variant, count in zip(policy.variants, counts, strict=True)]


def _for_pairs(ledger: Ledger, policy: Policy, evidence: Evidence) -> list[Job]:
    """A case counts as unreached only once each sample of one side has its like on the other.

    While they are alike, these samples come from the store.
    """
    reached, jobs = set(evidence.reached), []
    for case in policy.cases:
        if case not in reached:
            most = max(ledger.count(variant, case) for variant in policy.variants)
            jobs += _on_both_sides(policy, case, (most, most))
    return jobs


def _for_the_axes(ledger: Ledger, policy: Policy, evidence: Evidence) -> list[Job]:
    base, head = policy.variants
    if tripped := {case for axis, limit in policy.limits.items() for case in evidence.floor_cases(axis, limit)}:
        # Base may do the same now and then. Before one or two outputs block, it gets every chance to.
        return [Job(base, case, policy.most) for case in sorted(tripped) if len(tripped) <= FEW_FLOOR_CASES]
    if lean_to_head(*evidence.failures()) or (policy.cut_offs_block and evidence.cut_offs_lean_to_head()):
        return []
    if evidence.is_bottomed_out():
        # Other cases tell a broken ruler from a change that reaches only cases that were failing already.
        return [Job(head, case, 1) for case in policy.unreached[:_WITNESS_CASES]]
    if not evidence.reached or not policy.limits:
        return []

    gated, cap = evidence.gated_series(), policy.cap(len(evidence.reached))
    counts = next_wave(gated, cap)
    if counts is None and not any(series.over for series in gated):
        if could_hide_a_drop(*evidence.failures(), gated, at_cap=False) or _cut_offs_in_doubt(policy, evidence):
            doubled = [min(cap, 2 * ledger.count(head, case)) for case in evidence.reached]
            counts = [(count, count) for count in doubled]
        else:
            return _for_doubtful_excuses(policy, evidence)
    if counts is None:
        return []
    return [
        job for case, pair in zip(evidence.reached, counts, strict=True) for job in _on_both_sides(policy, case, pair)
    ]


def _cut_offs_in_doubt(policy: Policy, evidence: Evidence) -> bool:
    return policy.cut_offs_block and lean_to_head(*evidence.cut_offs(), significance=0.15)


def _for_doubtful_excuses(policy: Policy, evidence: Evidence) -> list[Job]:
    """Base excuses these cases so far, though head goes under the floor more than twice as often."""
    jobs = []
    for axis, limit in policy.limits.items():
        for case in evidence.reached if limit.floor else []:
            base, head = evidence.under_floor(axis, case)
            if head.failed * base.total > 2 * base.failed * head.total:
                jobs += _on_both_sides(policy, case, (policy.most, policy.most))
    return jobs


def _for_variety(policy: Policy, evidence: Evidence) -> list[Job]:
    series = evidence.variety_series()
    counts = series and next_wave([series], policy.most, look_for_disasters=False)
    return _on_both_sides(policy, ALL_CASES, counts[0]) if counts else []


def _for_a_baseline(ledger: Ledger, policy: Policy) -> list[Job]:
    if not policy.fills_baseline:
        return []
    wanted = 0
    for axis, limit in policy.limits.items():
        scores = [ledger.scores(policy.head, case, axis) for case in policy.cases]
        max_drop = limit.for_cases(len(scores))
        wanted = max(
            wanted, baseline_target(scores, max_drop, limit.pass_fail), to_meet_disasters(max_drop, len(scores))
        )
    return [Job(policy.head, case, min(wanted, policy.most)) for case in policy.cases]
