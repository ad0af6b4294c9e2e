"""The samples of one case on one side."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from storygate.result import Output
from storygate.suite.cases import Case
from storygate.suite.ruler import Pairing
from storygate.targets.generator import Generator


@dataclass
class Pool:
    generator: Generator
    pairing: Pairing
    scores: dict[int, dict[str, float]] = field(default_factory=dict)  # by sample number
    outputs: dict[int, Output] = field(default_factory=dict)  # none for scores that an earlier run handed on
    origins: dict[int, str] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    outages: set[int] = field(default_factory=set)  # among the failures
    claimed: set[int] = field(default_factory=set)

    @property
    def case(self) -> Case:
        """As this side's generator gets it."""
        return self.pairing.at(self.generator.side)

    def column(self, axis: str) -> list[float]:
        return [self.scores[number][axis] for number in sorted(self.scores)]

    def unused(self) -> Iterator[int]:
        taken = (self.scores, self.failures, self.claimed)
        return (number for number in itertools.count() if not any(number in numbers for numbers in taken))
