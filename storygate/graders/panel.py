"""Grades one trace on every axis of a suite."""

import asyncio
from collections.abc import Mapping, Sequence

from storygate.graders.grader import Grader, Referral
from storygate.graders.judge import Judge, Questions, Sitting, context_of
from storygate.result import Grade
from storygate.suite.cases import Case
from storygate.suite.config import Axis
from storygate.suite.load import Suite
from storygate.targets.target import Source
from storygate.targets.trace import Trace


class Panel:
    def __init__(self, axes: Mapping[str, Axis], *, suite: Suite, source: Source, judge: Judge | None) -> None:
        """Schemas and scripts come from `suite`, and score functions run in `source`."""
        self.axes, self.judge = axes, judge
        self._graders = {name: _make_grader(name, axis, suite, source) for name, axis in axes.items()}

    @property
    def needs_judge(self) -> bool:
        return any(axis.rubric or axis.traps for axis in self.axes.values())

    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        """Find faults in the axes before anything is spent. Gives the committed files that are part of them."""
        return {path for grader in self._graders.values() for path in await grader.prepare(cases)}

    def expects_empty(self, case: Case) -> bool:
        return any(grader.expects_empty(case) for grader in self._graders.values())

    async def compute(self, case: Case, trace: Trace) -> dict[str, Grade | Referral]:
        """All that can be known without the judge."""
        return {name: await grader.grade(case, trace) for name, grader in self._graders.items()}

    async def grade(self, case: Case, trace: Trace, sitting: Sitting) -> dict[str, Grade]:
        """It takes one judge call, and a second for axes that see the request: the others must not learn the side."""
        computed = await self.compute(case, trace)
        referrals = [referral for referral in computed.values() if isinstance(referral, Referral)]
        calls = []
        for sees_request in (False, True):
            asked = [referral.questions for referral in referrals if referral.sees_request == sees_request]
            if asked and self.judge:
                questions = Questions.merged([*asked, context_of(trace, with_request=sees_request)])
                calls.append(self.judge.grade(case, questions, sitting))
        answers = {name: answer for reply in await asyncio.gather(*calls) for name, answer in reply.items()}
        return {name: one.conclude(answers) if isinstance(one, Referral) else one for name, one in computed.items()}


def _make_grader(name: str, axis: Axis, suite: Suite, source: Source) -> Grader:
    """Each kind is imported only when it is used, since some have large libraries."""
    match axis.kind:
        case "rubric":
            from storygate.graders.rubric import Rubric

            return Rubric(name, axis)
        case "words":
            from storygate.graders.words import Length

            return Length(name, axis)
        case "score":
            from storygate.graders.function import ScoreFunction

            return ScoreFunction(str(axis.score), source)
        case "checks":
            from storygate.graders.pass_fail import PassFail

            return PassFail(name, axis, suite)
