"""The rule: blocked means that some gated axis's mean fell by more than its limit, or that a floor tripped."""

import functools
from collections.abc import Iterable, Sequence
from fractions import Fraction

from storygate.result import AxisResult, Result, Verdict, Waiver


@functools.lru_cache(maxsize=4096)
def exact(number: float) -> Fraction:
    """The number as it was written, so that 4.4 - 4.1 is 0.3."""
    return Fraction(repr(number))


def mean(scores: Sequence[float]) -> Fraction:
    return sum(map(exact, scores), Fraction()) / len(scores)


def mean_of_cases(cases: Iterable[Sequence[float]]) -> Fraction:
    """Every case weighs the same, however many samples it has."""
    means = [mean(scores) for scores in cases]
    return sum(means, Fraction()) / len(means)


def over_limit(base: Fraction, head: Fraction, max_drop: float) -> bool:
    return base - head > exact(max_drop)


def verdict(axes: Sequence[AxisResult], errors: Sequence[str]) -> Verdict:
    statuses = {axis.status for axis in axes}
    return (
        "blocked" if "regressed" in statuses else "error" if errors else "waived" if "waived" in statuses else "passed"
    )


def apply_waivers(result: Result, waivers: list[Waiver]) -> Result:
    """A waiver holds for the prompts that it was given for. `all` also lifts an error."""
    if result.verdict in ("passed", "skipped"):
        return result
    prompt_sha = result.head.prompt_sha if result.head else None
    valid = [waiver for waiver in waivers if waiver.prompt_sha == prompt_sha]
    lifted = {waiver.axis for waiver in valid}
    axes = [
        axis.model_copy(update={"status": "waived" if lifted & {axis.name, "all"} else "regressed"})
        if axis.status in ("regressed", "waived")
        else axis
        for axis in result.axes
    ]
    outcome = "waived" if "all" in lifted else verdict(axes, result.errors)
    # An error stays one even if its message was dropped to save room.
    outcome = "error" if outcome == "passed" else outcome
    return result.model_copy(update={"axes": axes, "waivers": valid, "verdict": outcome})
