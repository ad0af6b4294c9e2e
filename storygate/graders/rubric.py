"""`rubric`: the judge scores the output."""

from collections.abc import Mapping, Sequence

from storygate.errors import StorygateError
from storygate.graders.grader import Grader, Referral
from storygate.graders.judge import OUTPUT, Questions
from storygate.graders.replies import Answer
from storygate.result import Grade
from storygate.suite.braces import reads_the_case
from storygate.suite.cases import Case
from storygate.suite.checks import as_list
from storygate.suite.config import Axis
from storygate.suite.expressions import fill
from storygate.targets.trace import Trace


class Rubric(Grader):
    def __init__(self, name: str, axis: Axis) -> None:
        self._name, self._rubric, self._sees_request = name, str(axis.rubric), axis.sees == "request"

    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        for case in cases:
            self._wording(case)
        return set()

    async def grade(self, case: Case, trace: Trace) -> Referral:
        def conclude(answers: Mapping[str, Answer]) -> Grade:
            return Grade(score=answers[self._name].value, reason=answers[self._name].reason)

        questions = Questions(rubrics={self._name: self._wording(case)}, material={OUTPUT: trace.text})
        return Referral(questions=questions, conclude=conclude, sees_request=self._sees_request)

    def _wording(self, case: Case) -> str:
        if not reads_the_case(self._rubric, case):
            return self._rubric
        try:
            filled = fill(self._rubric, case, quote=str)
        except StorygateError as error:
            raise StorygateError(f"In axes.{self._name}.rubric: {error}") from None
        wording = "\n".join(as_list(filled))
        if not wording.strip():
            raise StorygateError(
                f"In axes.{self._name}.rubric: it is empty for case `{case.id}`, so the judge would have nothing "
                "to go by. Fill in that case's field."
            )
        return wording
