"""`score: file:function`: the project's own code gives the score."""

from collections.abc import Sequence

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.graders.grader import Grader
from storygate.redaction import redact
from storygate.result import Grade
from storygate.suite.cases import Case
from storygate.targets.files import entries_behind
from storygate.targets.sources import within_reach
from storygate.targets.target import Source
from storygate.targets.trace import Trace


class ScoreFunction(Grader):
    def __init__(self, reference: str, source: Source) -> None:
        self._reference, self._source = reference, source

    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        source = self._source
        await source.code.load(self._reference)
        loaded = source.code.opened_files("grade")
        return entries_behind(source.snapshot, within_reach(source.snapshot, source.folder, loaded, cases))

    async def grade(self, case: Case, trace: Trace) -> Grade:
        calls: JsonValue = [{"name": call.name, "arguments": call.arguments} for call in trace.tool_calls]
        returned = await self._source.code.call(self._reference, [trace.text, case.for_code], seed=0, optional=calls)
        score, reason = returned, None
        if isinstance(returned, dict):
            score, reason = returned.get("score"), returned.get("reason")
        if isinstance(score, bool) or not isinstance(score, int | float) or not 1 <= score <= 5:
            raise StorygateError(
                f"{self._reference} gave {score!r:.60} for case `{case.id}`. Return a number from 1 to 5."
            )
        return Grade(score=round(score, 9), reason=redact(str(reason or "")))
