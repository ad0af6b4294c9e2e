"""One run of the gate on drawn scores, with the real planner and no model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from storygate.decide.evidence import Evidence
from storygate.decide.ledger import Ledger, Observation
from storygate.decide.planner import Job, plan
from storygate.decide.policy import Limit, Policy
from storygate.decide.stopping import Scores, Series

Draw = Callable[[int], Scores]  # a case's number -> one new output's score on each axis
Planner = Callable[[Ledger, Policy], list[Job]]


@dataclass(frozen=True)
class Trial:
    blocking: list[bool]  # by axis
    series: list[Series]
    outputs: int  # bought by the pull request
    waves: int

    @property
    def blocked(self) -> bool:
        return any(self.blocking)


@dataclass(frozen=True)
class SimulatedGate:
    limits: Sequence[Limit]
    cases: int
    least: int
    most: int
    planner: Planner = plan

    @cached_property
    def policy(self) -> Policy:
        return Policy(
            limits={str(number): limit for number, limit in enumerate(self.limits)},
            cases=[str(number) for number in range(self.cases)],
            least=self.least,
            most=self.most,
        )

    def run(self, draw_base: Draw, draw_head: Draw, *, warm: bool = False, reached: Sequence[int] = ()) -> Trial:
        """`warm` first stores base, as `storygate eval` does. `reached` narrows the change to some cases."""
        ledger, policy = Ledger(), self.policy
        draws = {"base": draw_base, "head": draw_head}
        if warm:
            self.sample(ledger, replace(policy, base=None, head="base", fills_baseline=True), draws)
        if reached:
            cases = [str(number) for number in reached]
            policy = replace(policy, cases=cases, unreached=[case for case in policy.cases if case not in cases])
        outputs, waves = self.sample(ledger, policy, draws)
        evidence = Evidence(ledger, policy)
        series = evidence.gated_series()
        tripped = [bool(evidence.floor_cases(axis, limit)) for axis, limit in policy.limits.items()]
        blocking = [axis.over or floor for axis, floor in zip(series, tripped, strict=True)]
        return Trial(blocking, series, outputs, waves)

    def sample(self, ledger: Ledger, policy: Policy, draws: dict[str, Draw]) -> tuple[int, int]:
        """Do all that the planner asks. Gives the outputs and the waves that this took."""
        outputs = waves = 0
        while jobs := self.planner(ledger, policy):
            outputs += draw_jobs(ledger, policy, jobs, draws)
            waves += 1
        return outputs, waves


def draw_jobs(ledger: Ledger, policy: Policy, jobs: Sequence[Job], draws: dict[str, Draw]) -> int:
    """Gives the number of outputs drawn."""
    floors = {axis: limit.floor for axis, limit in policy.limits.items() if limit.floor}
    outputs = 0
    for job in jobs:
        for number in range(ledger.count(job.variant, job.case), job.count):
            scores = dict(zip(policy.limits, draws[job.variant](int(job.case)), strict=True))
            # A floor's second judging is taken to agree with the first.
            low = frozenset(axis for axis, floor in floors.items() if scores[axis] < floor)
            ledger.add(Observation(variant=job.variant, case=job.case, number=number, scores=scores, under_floor=low))
            outputs += 1
    return outputs
