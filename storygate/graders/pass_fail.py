"""`checks` and `traps`: an output passes or fails its checks. The judge can then only lower the result."""

from collections.abc import Mapping, Sequence

from storygate.graders.checks.files import pick_file
from storygate.graders.checks.runner import Checks
from storygate.graders.grader import CAPPED, FAILED, PASSED, Grader, Referral
from storygate.graders.judge import OUTPUT, Questions
from storygate.graders.replies import Answer
from storygate.result import Finding, Grade
from storygate.suite.cases import Case
from storygate.suite.config import Axis, Traps
from storygate.suite.load import Suite
from storygate.targets.trace import Trace


class PassFail(Grader):
    def __init__(self, name: str, axis: Axis, suite: Suite) -> None:
        self._checks = Checks(name, axis, snapshot=suite.snapshot, folder=suite.folder)
        self._traps = axis.traps

    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        return self._checks.prepare(cases)

    def expects_empty(self, case: Case) -> bool:
        return self._checks.expects_empty(case)

    async def grade(self, case: Case, trace: Trace) -> Grade | Referral:
        if findings := await self._checks.run(case, trace):
            return Grade(score=FAILED, findings=findings)
        return _look_for(self._traps, trace) if self._traps else Grade(score=PASSED)


def _look_for(traps: Traps, trace: Trace) -> Grade | Referral:
    file = traps.file
    if (content := pick_file(trace.text, file)) is None:
        missing = Finding(
            kind="check", name=f"{file} is there", reason="The output has no file of this name.", file=file
        )
        return Grade(score=FAILED, findings=[missing])

    def conclude(answers: Mapping[str, Answer]) -> Grade:
        found = [name for name in traps.catalog if answers[name].value]
        findings = [Finding(kind="trap", name=name, reason=answers[name].reason, file=file) for name in found]
        return Grade(score=CAPPED if findings else PASSED, findings=findings)

    place = f"In FILE {file}: " if file else ""
    questions = Questions(
        traps={name: place + description for name, description in traps.catalog.items()},
        material={f"FILE {file}" if file else OUTPUT: content},
    )
    return Referral(questions=questions, conclude=conclude)
