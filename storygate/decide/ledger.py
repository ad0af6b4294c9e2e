"""All that a run has observed. Entries are added and never changed, and every decision is read from them."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

# Variety is read from one output of every case. Its readings are kept under this name, which no case can have.
ALL_CASES = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """One sample of one case on one variant: its scores, or why it has none."""

    variant: str
    case: str
    number: int
    scores: Mapping[str, float] = field(default_factory=dict)
    failure: str | None = None
    origin: str | None = None  # equal for two samples that made the same requests and gave the same output
    cut_off: bool = False
    under_floor: frozenset[str] = frozenset()  # the axes on which two judgings put it under the floor


class Ledger:
    def __init__(self, earlier_failures: Mapping[str, int] | None = None) -> None:
        """`earlier_failures` counts, by variant, the failures that an earlier run handed on without their details."""
        self.earlier_failures = Counter(earlier_failures)
        self._scored: dict[tuple[str, str], list[Observation]] = defaultdict(list)
        self._failed: dict[tuple[str, str], list[Observation]] = defaultdict(list)

    def add(self, observation: Observation) -> None:
        entries = self._scored if observation.failure is None else self._failed
        # In order of number, so that no figure depends on which reply came first.
        insort(entries[observation.variant, observation.case], observation, key=lambda entry: entry.number)

    def scored(self, variant: str, case: str) -> list[Observation]:
        return self._scored[variant, case]

    def failed(self, variant: str, case: str) -> list[Observation]:
        return self._failed[variant, case]

    def count(self, variant: str, case: str) -> int:
        return len(self._scored[variant, case])

    def scores(self, variant: str, case: str, axis: str) -> list[float]:
        return [observation.scores[axis] for observation in self._scored[variant, case]]
