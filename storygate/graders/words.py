"""Length, counted against a target."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from jinja2 import TemplateSyntaxError

from storygate.errors import StorygateError
from storygate.graders.grader import Grader
from storygate.result import Grade
from storygate.suite.cases import Case
from storygate.suite.config import Axis
from storygate.suite.sandbox import Sandbox, explain, rendering_time
from storygate.suite.values import as_number
from storygate.targets.trace import Trace

DEFAULT_BANDS = {0.5: 4.0, 0.8: 5.0}
# Chinese and Japanese put no spaces between words. A word averages about 1.5 ideographs, or 2.5 kana.
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f]")
_KANA = re.compile("[\u3041-\u30ff\uff66-\uff9f]")
_WORD = re.compile(r"[^\W_][^\s\u2014]*")


def count_words(text: str) -> int:
    han = kana = 0
    if not text.isascii():
        text, han = _HAN.subn(" ", text)
        text, kana = _KANA.subn(" ", text)
    return len(_WORD.findall(text)) + math.ceil(han / 1.5 + kana / 2.5)


class Length(Grader):
    def __init__(self, name: str, axis: Axis) -> None:
        self._about = f"axes.{name}.words ({axis.words})"
        self._bands = sorted((Fraction(str(share)), score) for share, score in (axis.bands or DEFAULT_BANDS).items())
        try:
            source = str(axis.words).strip().removeprefix("{{").removesuffix("}}")
            self._expression = Sandbox().compile_expression(source, undefined_to_none=False)
        except TemplateSyntaxError as error:
            raise StorygateError(f"{self._about} is not an expression such as `minutes * 130`: {error}.") from None

    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        for case in cases:
            self.target(case)
        return set()

    def target(self, case: Case) -> Fraction:
        try:
            with rendering_time():
                value = self._expression({name: as_number(value) for name, value in case.fields.items()})
            shown = str(value)
        except Exception as error:
            raise StorygateError(f"{self._about}, {explain(error, case)}") from None
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0.001 <= value < 1e9:
            raise StorygateError(
                f"{self._about} gives {shown[:20]!r} for case `{case.id}`. It must be a number above 0: "
                "check that the case's fields are plain numbers."
            )
        return Fraction(str(round(value, 6)))

    async def grade(self, case: Case, trace: Trace) -> Grade:
        words, target = count_words(trace.text), self.target(case)
        reached = [score for share, score in self._bands if words >= share * target]
        return Grade(score=reached[-1] if reached else 1, reason=f"{words} words, for a target of {float(target):g}.")
