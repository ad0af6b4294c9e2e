"""A waiver lifts what its author was shown, for the prompts that it was given for, and nothing else."""

import re
from collections.abc import Iterable

from storygate.hashing import digest
from storygate.result import AxisResult, Result, Side, Verdict, Waiver

ALL = "all"

_FOLDERS = re.compile(r"(?<![\w./-])/(?:[\w.@+-]+/)+")
_CASE = re.compile(r"\bcase `[^`\n]{0,200}`", re.IGNORECASE)
_WORD = re.compile(r"[\w-]+")
_HTTP_FAILURE = re.compile(r"[45][0-9][0-9]")
_SHORTENED = re.compile(r"… \(error ([0-9a-f]{16})\)\Z")


def hashes(prompts: Side | Waiver | None) -> dict[str, str | None]:
    return {
        "prompt_sha": prompts.prompt_sha if prompts else None,
        "source_sha": prompts.source_sha if prompts else None,
        "format_1_sha": prompts.format_1_sha if prompts else None,
    }


def has_hash(prompts: Side | Waiver | None) -> bool:
    return any(hashes(prompts).values())


def same_prompts(one: Side | Waiver | None, other: Side | Waiver | None) -> bool:
    """One equal hash is enough: a prompt that tells the time renders anew each run, from the same files."""
    if not has_hash(one) and not has_hash(other):
        return True
    return any(value and value == hashes(other)[kind] for kind, value in hashes(one).items())


def error_id(error: str) -> str:
    """Equal for two tellings of one error, whose folders, counts, request ids and first failed case can differ."""
    if shortened := _SHORTENED.search(error):
        return shortened[1]
    words = _WORD.findall(_CASE.sub("case", _FOLDERS.sub(" ", error)))
    steady = [word for word in words if _HTTP_FAILURE.fullmatch(word) or not any(map(str.isdigit, word))]
    return digest(steady)[:16]


def shorten_error(error: str, length: int) -> str:
    """The start of a long error, with the same `error_id` as the whole."""
    return error if len(error) <= length else f"{error[:length]}… (error {error_id(error)})"


def fallen_axes(result: Result) -> list[str]:
    """Those that block, or would without a waiver."""
    return [axis.name for axis in result.axes if axis.status in ("regressed", "waived")]


def grant(shown: Result, *, axis: str, by: str, reason: str) -> Waiver:
    """A waiver of one axis of the result shown, or of `all` that blocks in it."""
    waiver = Waiver.model_validate({"axis": axis, "by": by, "reason": reason} | hashes(shown.head))
    if axis == ALL:
        waiver.axes = fallen_axes(shown)
        waiver.errors = [error_id(error) for error in shown.errors]
    return waiver


def blocks_nothing_new(result: Result, earlier: Result) -> bool:
    """Whether someone who read the earlier result has seen all that a waiver of this one would lift."""
    return (
        same_prompts(result.head, earlier.head)
        and set(fallen_axes(result)) <= set(fallen_axes(earlier))
        and set(map(error_id, result.errors)) <= set(map(error_id, earlier.errors))
    )


def lifted_axes(waiver: Waiver) -> set[str]:
    return set(waiver.axes) if waiver.axis == ALL else {waiver.axis}


def replaces(new: Waiver, old: Waiver) -> bool:
    return new.axis == old.axis and set(new.axes) >= set(old.axes) and set(new.errors) >= set(old.errors)


def lifts_anything(waiver: Waiver, result: Result) -> bool:
    lifts_an_axis = any(name in lifted_axes(waiver) for name in fallen_axes(result))
    return lifts_an_axis or any(error_id(error) in waiver.errors for error in result.errors)


def waived_axes(waivers: Iterable[Waiver], head: Side | None) -> set[str]:
    return {name for waiver in waivers if same_prompts(waiver, head) for name in lifted_axes(waiver)}


def apply_waivers(result: Result, waivers: Iterable[Waiver]) -> Result:
    holding = [waiver for waiver in waivers if same_prompts(waiver, result.head)]
    if result.verdict in ("passed", "skipped") or not holding:
        return result
    lifted = waived_axes(holding, result.head)
    axes = [
        axis.model_copy(update={"status": "waived"}) if axis.status == "regressed" and axis.name in lifted else axis
        for axis in result.axes
    ]
    result = result.model_copy(update={"axes": axes, "waivers": holding})
    return result.model_copy(update={"verdict": _verdict(result)})


def _verdict(result: Result) -> Verdict:
    if not any(lifts_anything(waiver, result) for waiver in result.waivers):
        return result.verdict
    if any(axis.status == "regressed" for axis in result.axes):
        return "blocked"
    lifted = {error for waiver in result.waivers for error in waiver.errors}
    return "waived" if all(error_id(error) in lifted for error in result.errors) else "error"


def axes_in_doubt(result: Result) -> list[AxisResult]:
    """The axes whose sampling a block cut short, once that block is waived. The verdict then waits for them."""
    if result.verdict == "error" or not any(axis.status == "waived" for axis in result.axes):
        return []
    if any(axis.status == "regressed" and not axis.unfinished for axis in result.axes):
        return []
    return [axis for axis in result.axes if axis.unfinished and axis.status in ("ok", "regressed")]
