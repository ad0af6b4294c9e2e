"""Which comparisons a history makes, and which samples they still need. Each one is the gate's own.

A history makes about ten comparisons where a pull request makes one, so it has ten chances of a false alarm.
That is why a fall gets a second look here before it is reported.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil

from storygate.decide.evidence import Evidence
from storygate.decide.ledger import Ledger
from storygate.decide.planner import Job, plan
from storygate.decide.policy import Policy

OUTPUTS_BEHIND_A_FALL = 48  # on each side. Most false alarms rest on fewer


def drift_policies(ends: Policy) -> list[Policy]:
    """The first commit against the last, one axis at a time, since one clear fall would end the others' sampling.

    Floors and cut-offs are left out: drift is a fall of a mean.
    """
    no_axis = replace(ends, limits={}, variety_max_drop=None, cut_offs_block=False)
    policies = [replace(no_axis, limits={axis: replace(limit, floor=None)}) for axis, limit in ends.limits.items()]
    if ends.variety_max_drop is not None:
        policies.append(replace(no_axis, variety_max_drop=ends.variety_max_drop))
    return policies


@dataclass(frozen=True)
class HistoryPlanner:
    most_for_a_fall: int  # samples of each case: the cap while an axis is past its limit

    def __call__(self, ledger: Ledger, policy: Policy) -> list[Job]:
        return plan(ledger, policy) or self._second_look(ledger, policy) or _for_unreached_cases(ledger, policy)

    def next_unsettled(self, ledger: Ledger, policies: Iterable[Policy]) -> Policy | None:
        """Ask again after each: neighbours share a commit, so one's samples can put a finished one back in doubt."""
        return next((policy for policy in policies if self(ledger, policy)), None)

    def _second_look(self, ledger: Ledger, policy: Policy) -> list[Job]:
        """More samples for a comparison that the gate would have ended with an axis past its limit."""
        evidence = Evidence(ledger, policy)
        if not any(series.over for series in evidence.gated_series()):
            return []
        closer = replace(policy, most=self.most_for_a_fall, variety_max_drop=None)
        reached = len(evidence.reached)
        count = min(closer.cap(reached), ceil(OUTPUTS_BEHIND_A_FALL / reached))
        jobs = [Job(variant, case, count) for case in evidence.reached for variant in policy.variants]
        return [job for job in jobs if ledger.count(job.variant, job.case) < count] or plan(ledger, closer)


def _for_unreached_cases(ledger: Ledger, policy: Policy) -> list[Job]:
    """Both commits get all their samples of such a case, from the store, so that it doesn't move their means apart."""
    jobs = []
    for case in policy.unreached:
        counts = {variant: ledger.count(variant, case) for variant in policy.variants}
        most = max(counts.values())
        jobs += [Job(variant, case, most) for variant, count in counts.items() if count < most]
    return jobs


def cap_for_a_fall(most: int, *, is_configured: bool) -> int:
    """A cap that the suite sets is never passed."""
    return most if is_configured else 2 * most
