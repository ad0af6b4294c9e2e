"""What the ledger says of head against base."""

from collections.abc import Callable, Sequence

from storygate.decide.failures import Attempts, could_hide_a_drop, lean_to_head
from storygate.decide.ledger import ALL_CASES, Ledger, Observation
from storygate.decide.policy import Limit, Policy
from storygate.decide.stopping import Cell, Series
from storygate.result import VARIETY

_FAR_MORE_CUT_OFFS = 0.001  # strict, since it is tested after every wave. A weaker lean only buys more samples
_UNLIKE_RATES = 0.05  # the significance at which base's outputs under a floor no longer excuse head's


class Evidence:
    """A view of the ledger at one moment. Every case of the policy has a score on both sides."""

    def __init__(self, ledger: Ledger, policy: Policy) -> None:
        assert policy.base is not None
        self._ledger, self._policy = ledger, policy
        self._base, self._head = policy.base, policy.head
        self.reached = [case for case in policy.cases if case in policy.surely_reached or not self._is_alike(case)]
        # When the change reaches none, all are shown, and none can have moved.
        self.cases = self.reached or list(policy.cases)

    def _is_alike(self, case: str) -> bool:
        """Whether each sample that both sides have made the same requests and gave the same output."""
        origins = {sample.number: sample.origin for sample in self._ledger.scored(self._base, case)}
        paired = [sample for sample in self._ledger.scored(self._head, case) if sample.number in origins]
        return bool(paired) and all(sample.origin and sample.origin == origins[sample.number] for sample in paired)

    def series(self, axis: str, limit: Limit) -> Series:
        head = self._head if self.reached else self._base
        cells = [
            Cell(self._ledger.scores(self._base, case, axis), self._ledger.scores(head, case, axis))
            for case in self.cases
        ]
        return Series(cells, limit.for_cases(len(cells)), limit.pass_fail, shared=not self.reached)

    def gated_series(self) -> list[Series]:
        return [self.series(axis, limit) for axis, limit in self._policy.limits.items()]

    def variety_series(self) -> Series | None:
        base = self._ledger.scores(self._base, ALL_CASES, VARIETY)
        head = self._ledger.scores(self._head, ALL_CASES, VARIETY)
        if self._policy.variety_max_drop is None or not base or not head:
            return None
        shared = not self.reached
        return Series([Cell(base, base if shared else head)], self._policy.variety_max_drop, shared=shared)

    def failures(self) -> tuple[Attempts, Attempts]:
        """Base's and head's."""

        def attempts(variant: str) -> Attempts:
            failed = sum(len(self._ledger.failed(variant, case)) for case in self._policy.cases)
            scored = sum(self._ledger.count(variant, case) for case in self._policy.cases)
            return Attempts(failed + self._ledger.earlier_failures[variant], scored)

        return attempts(self._base), attempts(self._head)

    def failures_hide_a_drop(self) -> bool:
        base, head = self.failures()
        return lean_to_head(base, head) or could_hide_a_drop(base, head, self.gated_series(), at_cap=True)

    def cut_offs(self) -> tuple[Attempts, Attempts]:
        return self._tally(self.cases, lambda sample: sample.cut_off)

    def cut_offs_lean_to_head(self) -> bool:
        base, head = self.cut_offs()
        only_at_head = head.failed == head.total > 1 and not base.failed
        return only_at_head or lean_to_head(base, head, _FAR_MORE_CUT_OFFS)

    def under_floor(self, axis: str, case: str) -> tuple[Attempts, Attempts]:
        return self._tally([case], lambda sample: axis in sample.under_floor)

    def floor_cases(self, axis: str, limit: Limit) -> list[str]:
        """The cases that trip an axis's floor. Base excuses one only by going under it at a like rate."""
        if limit.floor is None:
            return []
        tripped = []
        for case in self.reached:
            base, head = self.under_floor(axis, case)
            if head.failed and (not base.failed or lean_to_head(base, head, _UNLIKE_RATES)):
                tripped.append(case)
        return tripped

    def is_bottomed_out(self) -> bool:
        """Whether every score on every gated axis is 1, so that nothing could have fallen."""
        samples = (
            sample
            for case in (*self._policy.cases, *self._policy.unreached)
            for variant in self._policy.variants
            for sample in self._ledger.scored(variant, case)
        )
        axes = self._policy.limits
        return bool(axes) and all(sample.scores[axis] == 1 for sample in samples for axis in axes)

    def _tally(self, cases: Sequence[str], is_bad: Callable[[Observation], bool]) -> tuple[Attempts, Attempts]:
        def attempts(variant: str) -> Attempts:
            outcomes = [is_bad(sample) for case in cases for sample in self._ledger.scored(variant, case)]
            return Attempts(sum(outcomes), len(outcomes) - sum(outcomes))

        return attempts(self._base), attempts(self._head)
