"""The cases of report.html, and their order under each choice of its axis filter.

A choice is a number: 0 for all axes, then one for each axis. The page's script only reads the orders made here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from storygate.report import bake_off, figures, highlights
from storygate.report.verdict import only_checks
from storygate.result import SIDES, AxisResult, Output, Result, SideName

ALL_AXES = 0
_FLOOR_WEIGHT = 10  # more than any fall, so that a case under a floor comes first
_DECIDING = ("regressed", "waived")


@dataclass(frozen=True, kw_only=True)
class Chip:
    """A label and a figure beside a case's name."""

    label: str
    figure: str = ""
    tone: str = ""
    choices: list[int]  # under which it is shown


@dataclass(frozen=True, kw_only=True)
class Column:
    """One side of the change, or one generator of a bake-off."""

    label: str
    side: SideName
    first: Literal["lowest", "typical"]  # the output that stands for it
    outputs: highlights.OutputsByCase


@dataclass(frozen=True, kw_only=True)
class Card:
    """One output."""

    output: Output
    column: int
    places: list[int]  # within its column, for each choice


@dataclass(frozen=True, kw_only=True)
class CaseView:
    id: str
    places: list[int]  # among the cases, for each choice
    main_axis: str  # the one that orders its outputs when all axes are shown
    chips: list[Chip]
    fields: dict[str, str]
    failures: list[str]
    cards: list[Card]  # row by row


class Cases:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._runs = bake_off.generators(result)
        by_name = {axis.name: axis for _, run in reversed(self._runs) for axis in run.axes if axis.cases}
        names = dict.fromkeys(axis.name for _, run in self._runs for axis in run.axes if axis.cases)
        self.axes = [by_name[name] for name in names]
        self.columns = self._columns()
        self._ids = list(dict.fromkeys(case for _, run in self._runs for case in highlights.case_ids(run)))
        self._unreached = highlights.unreached(result)
        self._under_floor = {(axis.name, case) for axis in result.axes for case in axis.floor_cases}
        self._failures = self._failure_reasons()
        stopped = [run for _, run in self._runs if run.verdict == "error"]
        self._fatal_failures = Counter(failure.case for run in stopped for failure in run.failures)
        self._ranks = {case: self._ranks_of(case) for case in self._ids}
        self.worst_first = sorted(self._ids, key=self._overall_order)

    @property
    def has_content(self) -> bool:
        return any(run.outputs or run.failures for _, run in self._runs)

    def __iter__(self) -> Iterator[CaseView]:
        orders = [self.worst_first, *(self._worst_first_on(axis) for axis in self.axes)]
        places = [{case: place for place, case in enumerate(order)} for order in orders]
        fields = {case.id: highlights.fields_as_text(case) for case in self._result.cases}
        for case in self.worst_first:
            main_axis = self._main_axis(case)
            yield CaseView(
                id=case,
                places=[order[case] for order in places],
                main_axis=main_axis.name if main_axis else "",
                chips=self._notices(case) + (self._rival_chips(case) if self._result.rivals else self._chips(case)),
                fields=fields.get(case, {}),
                failures=list(self._failures.get(case, ())),
                cards=self._cards(case, main_axis),
            )

    def _columns(self) -> list[Column]:
        result = self._result
        if result.command == "eval":
            first: Literal["lowest", "typical"] = "typical" if result.rivals else "lowest"
            return [
                Column(label=name, side="head", first=first, outputs=highlights.outputs_by_case(run))
                for name, run in self._runs
            ]
        outputs, sides = highlights.outputs_by_case(result), {output.side for output in result.outputs}
        return [
            Column(label=side.title(), side=side, first="typical" if side == "base" else "lowest", outputs=outputs)
            for side in SIDES
            if side in sides
        ]

    def _failure_reasons(self) -> dict[str, dict[str, None]]:
        """Each reason once for a case, however many of its outputs met it."""
        reasons: dict[str, dict[str, None]] = defaultdict(dict)
        for name, run in self._runs:
            for failure in run.failures:
                where = f"with {name}" if run.command == "eval" else f"at {failure.side}"
                reasons[failure.case][f"Not scored {where}: {failure.reason}"] = None
        return reasons

    def _head_scores(self, case: str, axis: str) -> list[float | None]:
        """One for each generator."""
        rows = [bake_off.axis_of(run, axis) for _, run in self._runs]
        return [row.cases[case].head if row and case in row.cases else None for row in rows]

    def _ranks_of(self, case: str) -> dict[str, float]:
        """By axis, and lower is worse: the change where there is a baseline, or else the lowest score."""
        ranks = {}
        for axis in [] if case in self._unreached else self.axes:
            heads = [score for score in self._head_scores(case, axis.name) if score is not None]
            if heads and axis.base is None:
                ranks[axis.name] = min(heads)
            elif heads and (base := axis.cases[case].base) is not None:
                ranks[axis.name] = round(heads[0] - base, 9) - _FLOOR_WEIGHT * ((axis.name, case) in self._under_floor)
        return ranks

    def _overall_order(self, case: str) -> tuple[float, ...]:
        """A case that stopped the run, then by the axes that decided, by those with a baseline, and by all."""
        ranks = self._ranks[case]
        return (
            -self._fatal_failures[case],
            not ranks,
            case in self._unreached,
            sum(min(ranks.get(axis.name, 0), 0) for axis in self.axes if axis.status in _DECIDING),
            sum(min(ranks.get(axis.name, 0), 0) for axis in self.axes if axis.base is not None),
            sum(ranks.values()),
        )

    def _worst_first_on(self, axis: AxisResult) -> list[str]:
        def order(case: str) -> tuple[float, ...]:
            head = min((score for score in self._head_scores(case, axis.name) if score is not None), default=9)
            return axis.name not in self._ranks[case], self._ranks[case].get(axis.name, 0), head

        return sorted(self._ids, key=order)

    def _main_axis(self, case: str) -> AxisResult | None:
        """The axis on which this case did worst, and a deciding one if any of them fell here."""
        ranks = self._ranks[case]

        def order(axis: AxisResult) -> tuple[float, ...]:
            rank = ranks.get(axis.name)
            return rank is None, not (axis.status in _DECIDING and (rank or 0) < 0), rank or 0

        return min(self.axes, key=order, default=None)

    def _cards(self, case: str, main_axis: AxisResult | None) -> list[Card]:
        cards = []
        for number, column in enumerate(self.columns):
            outputs = column.outputs[case, column.side]
            orders = [_places(column, axis, outputs) for axis in (main_axis, *self.axes)]
            cards += [
                Card(output=output, column=number, places=[order[id(output)] for order in orders]) for output in outputs
            ]
        return sorted(cards, key=lambda card: (card.places[ALL_AXES], card.column))

    def _notices(self, case: str) -> list[Chip]:
        always = list(range(len(self.axes) + 1))
        chips = []
        if case in self._failures:
            stopped = case in self._fatal_failures
            label = "could not be scored" if stopped else "some outputs were not scored"
            chips.append(Chip(label=label, tone="bad" if stopped else "", choices=always))
        if case in self._unreached:
            chips.append(Chip(label="not reached by this change", choices=always))
        return chips

    def _chips(self, case: str) -> list[Chip]:
        """With all axes shown, one that didn't move is left out, unless it decided."""
        chips = []
        for choice, axis in enumerate(self.axes, 1):
            rank = self._ranks[case].get(axis.name)
            telling = case in axis.cases and case not in self._unreached and (rank != 0 or axis.status in _DECIDING)
            under_floor = ", under its floor" if (axis.name, case) in self._under_floor else ""
            chips.append(
                Chip(
                    label=axis.name,
                    figure=highlights.case_scores(axis, case) + under_floor,
                    tone=_tone(axis, rank),
                    choices=[ALL_AXES, choice] if telling else [choice],
                )
            )
        if self._ranks[case] and not any(ALL_AXES in chip.choices for chip in chips):
            chips.append(Chip(label="no score moved", choices=[ALL_AXES]))
        return chips

    def _rival_chips(self, case: str) -> list[Chip]:
        by_axis = [self._head_scores(case, axis.name) for axis in self.axes]
        overall = [_mean_of_known(list(scores)) for scores in zip(*by_axis, strict=True)]
        rates = only_checks(self._result)
        chips = self._contest(overall, ALL_AXES, rates) if overall else []
        for choice, (axis, scores) in enumerate(zip(self.axes, by_axis, strict=True), 1):
            chips += self._contest(scores, choice, figures.is_rate(axis))
        return chips

    def _contest(self, scores: list[float | None], choice: int, rates: bool) -> list[Chip]:
        """Each generator's score, with the best one's lead over the next."""
        known = sorted((score for score in scores if score is not None), reverse=True)
        chips = []
        for (name, _), score in zip(self._runs, scores, strict=True):
            figure = figures.percent(score) if rates and score is not None else figures.score(score)
            best = score is not None and bake_off.is_best(score, known)
            if best:
                lead = round(known[0] - known[1], 9)
                figure += f" {bake_off.BEST} best" + (f" by {figures.distance(lead, rates=rates)}" if lead else "")
            chips.append(Chip(label=f"{name}:", figure=figure, tone="good" if best else "", choices=[choice]))
        return chips


def _mean_of_known(scores: list[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None


def _places(column: Column, axis: AxisResult | None, outputs: list[Output]) -> dict[int, int]:
    """By `id()`, since two outputs with one text share a name. Those that the axis didn't score come last."""
    pick = highlights.typical_first if column.first == "typical" else highlights.lowest_first
    ordered = dict.fromkeys(map(id, [*(pick(axis, outputs) if axis else []), *outputs]))
    return {output: place for place, output in enumerate(ordered)}


def _tone(axis: AxisResult, rank: float | None) -> str:
    """Red is kept for what blocks, and green for a rise that is larger than the limit."""
    if rank is None or axis.base is None:
        return ""
    if rank < 0:
        return {"regressed": "bad", "waived": "warn"}.get(axis.status, "")
    return "good" if rank > axis.max_drop else ""
