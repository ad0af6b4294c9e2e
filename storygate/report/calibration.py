"""A calibration, for the terminal and for `--out`."""

from collections.abc import Iterator
from pathlib import Path

from storygate.decide.calibration import FALSE_BLOCK_GOAL, AxisCalibration, Calibration, Forecast
from storygate.plain_text import count, listed, one_line
from storygate.report import wording
from storygate.report.figures import NONE, distance, exact, mean, money, percent
from storygate.report.files import write_file
from storygate.report.markdown import blocks, bullets, prose, table
from storygate.report.terminal import print_table, say
from storygate.result import Result
from storygate.suite.labels import labels_sheet

_FEW_LABELS = 30
_FEW_REPEATS = 40
_WEAK_KAPPA = 0.4
Table = list[list[str]]  # the header, then the rows


def print_calibration(found: Calibration, result: Result) -> None:
    for header, *rows in _tables(found):
        print_table(header, [(row, "") for row in rows])
    for note in (*_notes(found), wording.spend(result)):
        say(one_line(note))
    for warning in found.warnings:
        say(f"Warning: {one_line(warning.message)}", "yellow")
    say(_headline(found), "yellow" if found.false_block > FALSE_BLOCK_GOAL else "green", bold=True)


def write_calibration(found: Calibration, result: Result, out: Path) -> None:
    write_file(out / "calibration.json", [found.model_dump_json(indent=2), "\n"])
    write_file(out / "calibration.md", [render_calibration(found, result), "\n"])
    sheet = out / "labels.csv"
    if sheet.exists():  # it may hold hours of someone's work
        say(f"{sheet} is kept as it is. Move it away to get a new sheet.")
    else:
        write_file(sheet, [labels_sheet(result, [axis.name for axis in found.axes])])


def render_calibration(found: Calibration, result: Result) -> str:
    return blocks(
        "# storygate calibration",
        f"**{_headline(found)}**",
        bullets([f"**Warning:** {prose(warning.message)}" for warning in found.warnings]),
        *(table(header, [[prose(row[0]), *row[1:]] for row in rows], "l") for header, *rows in _tables(found)),
        bullets([prose(note) for note in (*_notes(found), *_source(result))]),
    )


def _source(result: Result) -> Iterator[str]:
    if head := result.head:
        edits = " with uncommitted edits" if head.dirty else ""
        models = [f"{role} `{name}`" for role, name in (("generator", head.model), ("judge", result.judge)) if name]
        yield ", ".join([f"Commit `{head.commit[:7]}`{edits}", *models]) + "."


def _chance(share: float | None, trials: int) -> str:
    """No simulation shows that a chance is zero."""
    return NONE if share is None else f"{share:.1%}" if share else f"under {3 / trials:.1%}"


def _headline(found: Calibration) -> str:
    if not any(axis.gated for axis in found.axes):
        return "Every axis is advisory, so none can block."
    return f"A change that changes nothing is blocked in {_chance(found.false_block, found.trials)} of runs."


def _axis_row(axis: AxisCalibration, trials: int) -> list[str]:
    def size(change: float | None) -> str:
        return NONE if change is None else distance(change, rates=axis.pass_fail)

    suggested = NONE
    if axis.suggested_max_drop is not None:  # as the config takes it, on the scale from 1 to 5
        suggested = exact(axis.suggested_max_drop) + (f" ({size(axis.suggested_max_drop)})" if axis.pass_fail else "")
    return [
        axis.name if axis.gated else f"{axis.name} (advisory)",
        percent(axis.mean) if axis.pass_fail else mean(axis.mean),
        size(axis.noise),
        size(axis.max_drop) if axis.pass_fail else exact(axis.max_drop),
        _chance(axis.false_block, trials),
        size(axis.smallest_drop_caught),
        suggested,
    ]


def _tables(found: Calibration) -> Iterator[Table]:
    yield [
        ["Axis", "Mean", "Noise", "max_drop", "False blocks", "Drop caught", "Suggested"],
        *(_axis_row(axis, found.trials) for axis in found.axes),
    ]
    rows = [
        [axis.name, f"{a.labelled:,}", mean(a.kappa), f"{a.within_a_point:.0%}", mean(a.mean_gap), f"{a.bias:+.2f}"]
        for axis in found.axes
        if (a := axis.agreement)
    ]
    if rows:
        yield [["Axis", "Labelled", "Kappa", "Within a point", "Mean gap", "Judge's bias"], *rows]


def _price(forecast: Forecast) -> str:
    cost = "cost unknown" if forecast.cost is None else money(forecast.cost)
    return f"{forecast.outputs:,.0f} outputs in {forecast.waves:.1f} waves ({cost})"


def _axis_notes(axis: AxisCalibration) -> Iterator[str]:
    if axis.smallest_drop_caught is None:
        yield f"{axis.name} scores too low for any drop to be caught 9 times in 10."
    if axis.agreement and axis.agreement.labelled < _FEW_LABELS:
        yield f"Agreement on {axis.name} is rough: label {_FEW_LABELS} outputs or more."
    elif axis.agreement and axis.agreement.kappa is not None and axis.agreement.kappa < _WEAK_KAPPA:
        yield f"The scores of {axis.name} agree poorly with the labels. Sharpen its rubric, or make it advisory."


def _notes(found: Calibration) -> Iterator[str]:
    yield "Noise is the standard deviation within a case. Drop caught is the smallest that is blocked 9 times in 10."
    if found.false_block_as_suggested is not None:
        noisy = listed([axis.name for axis in found.axes if axis.suggested_max_drop is not None])
        yield (
            f"The limit is inside the noise on {noisy}. The suggested limits bring false blocks to "
            f"{_chance(found.false_block_as_suggested, found.trials)}, and let larger drops pass. "
            "More cases or a higher gate.samples.max would keep the limit."
        )
    elif found.false_block > FALSE_BLOCK_GOAL:
        yield "To make false blocks rarer, add cases or raise gate.samples.min."
    if pinned := [axis.name for axis in found.axes if axis.pinned]:
        yield f"Pinned at the top, so tripwires only, which can show a collapse but no gain: {listed(pinned)}."
    for axis in found.axes:
        yield from _axis_notes(axis)
    yield f"A harmless pull request takes about {_price(found.cold)}, or {_price(found.warm)} once base is stored."
    if found.outputs - found.cases < _FEW_REPEATS:
        yield "So few samples make these figures rough. Raise --samples."
    yield f"From {count(found.outputs, 'output')} of {count(found.cases, 'case')}, resampled in {found.trials:,} runs."
