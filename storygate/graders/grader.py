"""What every kind of axis has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from storygate.graders.judge import Questions
from storygate.graders.replies import Answer
from storygate.result import Grade
from storygate.suite.cases import Case
from storygate.targets.trace import Trace

FAILED, CAPPED, PASSED = 1, 3, 5  # the scores of a pass-or-fail axis


@dataclass(frozen=True, kw_only=True)
class Referral:
    """A grade that waits for the judge. The referrals of all axes share one call."""

    questions: Questions
    conclude: Callable[[Mapping[str, Answer]], Grade]
    sees_request: bool = False


class Grader(ABC):
    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        """Find faults in the axis before anything is spent. Gives the committed files that are part of it."""
        return set()

    def expects_empty(self, case: Case) -> bool:
        """Whether no output at all is a right answer for this case."""
        return False

    @abstractmethod
    async def grade(self, case: Case, trace: Trace) -> Grade | Referral: ...
