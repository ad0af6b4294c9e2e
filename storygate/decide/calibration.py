"""What the gate can see on one suite: one commit's scores, resampled as both sides of many simulated runs."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, sqrt
from statistics import NormalDist, fmean

from storygate.decide.agreement import Agreement
from storygate.decide.policy import Limit
from storygate.decide.simulation import Draw, SimulatedGate
from storygate.decide.stopping import Scores, within_cases
from storygate.result import Notice, Record

FALSE_BLOCK_GOAL = 0.01
CATCH_GOAL = 0.9
PINNED = 4.95
STEP = 0.05  # of the drops tried and the limits suggested

Cases = Sequence[Sequence[float]]  # one axis: each case's scores


@dataclass(frozen=True)
class Sampled:
    """One axis. Within a case, every axis lists the same outputs in the same order, two or more of them."""

    name: str
    scores: Cases
    limit: Limit
    gated: bool = True

    @property
    def max_drop(self) -> float:
        return self.limit.for_cases(len(self.scores))


class AxisCalibration(Record):
    name: str
    gated: bool
    mean: float
    noise: float  # the standard deviation between samples of one case
    max_drop: float
    pass_fail: bool
    pinned: bool  # at 5, so it is a tripwire only
    false_block: float | None  # None for an advisory axis
    smallest_drop_caught: float | None  # None when the axis is too low to fall that far
    suggested_max_drop: float | None = None
    agreement: Agreement | None = None


class Forecast(Record):
    """The mean for a pull request that changes nothing. A cost of None is unknown."""

    outputs: float
    waves: float
    cost: float | None


class Calibration(Record):
    cases: int
    outputs: int
    trials: int
    false_block: float
    false_block_as_suggested: float | None = None
    cold: Forecast
    warm: Forecast
    axes: list[AxisCalibration]
    warnings: list[Notice]


def calibrate(axes: Sequence[Sampled], least: int, most: int, output_cost: float | None) -> Calibration:
    """Seeded, so the same scores give the same figures."""
    cases = len(axes[0].scores)
    simulator = _Simulator(cases, least, most, trials=max(100, min(1000, 20_000 // cases)))
    gated = [axis for axis in axes if axis.gated]
    false_block, blame, cold = simulator.unchanged(gated, output_cost)
    warm = simulator.unchanged(gated, output_cost, warm=True)[2]
    suggested = _suggestions(gated, most) if false_block > FALSE_BLOCK_GOAL else {}
    loosened = [
        replace(axis, limit=replace(axis.limit, max_drop=suggested.get(axis.name, axis.max_drop))) for axis in gated
    ]
    warnings = [
        Notice(
            kind="floor_in_noise",
            message=f"{axis.name} already scores under its floor at this commit, so the floor can trip by chance. "
            "Fix those outputs, or lower the floor.",
        )
        for axis in gated
        if axis.limit.floor and any(min(case) < axis.limit.floor <= max(case) for case in axis.scores)
    ]
    return Calibration(
        cases=cases,
        outputs=sum(map(len, axes[0].scores)),
        trials=simulator.trials,
        false_block=false_block,
        false_block_as_suggested=simulator.unchanged(loosened, output_cost)[0] if suggested else None,
        cold=cold,
        warm=warm,
        warnings=warnings,
        axes=[
            AxisCalibration(
                name=axis.name,
                gated=axis.gated,
                mean=_mean(axis.scores),
                noise=_noise(axis),
                max_drop=axis.max_drop,
                pass_fail=axis.limit.pass_fail,
                pinned=_mean(axis.scores) >= PINNED,
                false_block=blame.get(axis.name),
                smallest_drop_caught=simulator.smallest_drop_caught(axis),
                suggested_max_drop=suggested.get(axis.name),
            )
            for axis in axes
        ],
    )


def _mean(scores: Cases) -> float:
    return fmean(map(fmean, scores))


def _noise(axis: Sampled) -> float:
    return sqrt(within_cases(axis.scores).variance)


def _suggestions(gated: Sequence[Sampled], most: int) -> dict[str, float]:
    """Limits that noise at the cap passes so seldom that the noisy axes together stay within the goal."""
    errors = {axis.name: _noise(axis) * sqrt(2 / most / len(axis.scores)) for axis in gated}
    noisy = [axis for axis in gated if 4 * errors[axis.name] > axis.max_drop]
    if not noisy:
        return {}
    # Half of the goal is left for runs that stop early.
    reach = -NormalDist().inv_cdf(FALSE_BLOCK_GOAL / 2 / len(noisy))
    needed = {axis.name: round(STEP * ceil(reach * errors[axis.name] / STEP), 2) for axis in noisy}
    return {axis.name: needed[axis.name] for axis in noisy if needed[axis.name] > axis.max_drop}


def _widened(scores: Scores, limit: Limit) -> list[float]:
    """Draws from n scores vary less than their source did, by (n - 1) / n. This puts that back."""
    centre, stretch = fmean(scores), sqrt(len(scores) / (len(scores) - 1))
    wide = [centre + (score - centre) * stretch for score in scores]
    if limit.floor is None:
        return wide
    # A score that met the floor must not be pushed under it.
    return [new if old < limit.floor else max(new, limit.floor) for old, new in zip(scores, wide, strict=True)]


@dataclass(frozen=True)
class _Simulator:
    cases: int
    least: int
    most: int
    trials: int

    def _gate(self, limits: Sequence[Limit]) -> SimulatedGate:
        return SimulatedGate(limits, self.cases, self.least, self.most)

    def _resampler(self, axes: Sequence[Sampled], rng: random.Random) -> Draw:
        """Draws whole outputs, so axes that move together still do."""
        pools = [
            list(zip(*(_widened(axis.scores[case], axis.limit) for axis in axes), strict=True)) or [()]
            for case in range(self.cases)
        ]
        return lambda case: rng.choice(pools[case])

    def unchanged(
        self, axes: Sequence[Sampled], output_cost: float | None, warm: bool = False
    ) -> tuple[float, dict[str, float], Forecast]:
        """The chance of a false block, each axis's own chance, and what a run takes."""
        gate, draw = self._gate([axis.limit for axis in axes]), self._resampler(axes, random.Random(0))
        runs = (gate.run(draw, draw, warm=warm) for _ in range(self.trials))
        figures = [(run.blocked, run.outputs, run.waves, *run.blocking) for run in runs]
        blocked, outputs, waves, *blame = map(fmean, zip(*figures, strict=True))
        forecast = Forecast(outputs=outputs, waves=waves, cost=None if output_cost is None else outputs * output_cost)
        return blocked, {axis.name: chance for axis, chance in zip(axes, blame, strict=True)}, forecast

    def smallest_drop_caught(self, axis: Sampled) -> float | None:
        """By the mean of this axis alone, with no help from its floor."""
        axis = replace(axis, limit=replace(axis.limit, floor=None))
        steps = range(floor(axis.max_drop / STEP + 1e-9) + 1, floor((_mean(axis.scores) - 1) / STEP + 1e-9) + 1)
        return next((round(step * STEP, 2) for step in steps if self._catches(axis, step * STEP)), None)

    def _catches(self, axis: Sampled, drop: float) -> bool:
        rng = random.Random(0)
        gate, base = self._gate([axis.limit]), self._resampler([axis], rng)
        head = _fallen(base, axis, drop, rng)
        trials = self.trials // 2
        misses = 0
        for _ in range(trials):
            misses += not gate.run(base, head).blocked
            if misses > trials - CATCH_GOAL * trials:
                return False
        return True


def _fallen(draw: Draw, axis: Sampled, drop: float, rng: random.Random) -> Draw:
    """Some outputs lose whole points, or fail outright on a pass-or-fail axis: as many as lower the mean by `drop`."""
    drawn = [_widened(case, axis.limit) for case in axis.scores]
    for points in (4,) if axis.limit.pass_fail else (1, 2, 3, 4):
        loss = _mean([[min(points, score - 1) for score in case] for case in drawn])  # if every output fell
        if loss >= drop:
            break

    def lowered(case: int) -> Scores:
        [score] = draw(case)
        return [score - min(points, score - 1) if rng.random() * loss < drop else score]

    return lowered
