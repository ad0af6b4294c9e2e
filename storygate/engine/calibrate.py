"""Samples one commit, and finds what the gate can see on it."""

from collections import defaultdict
from math import ceil
from pathlib import Path

from storygate.changes.git import MAX_FILE_BYTES, Snapshot
from storygate.decide.agreement import agreement
from storygate.decide.calibration import Calibration, Sampled, calibrate
from storygate.engine.comparison import limit_of
from storygate.engine.evaluate import evaluate
from storygate.engine.options import Options
from storygate.errors import StorygateError
from storygate.result import Notice, Output, Result
from storygate.suite.labels import Labels, read_labels
from storygate.suite.load import Suite, load_suite

OUTPUTS_WANTED = 96
FEWEST_SAMPLES = 3
MOST_SAMPLES = 24


def run_calibration(
    snapshot: Snapshot, config_path: str, options: Options, samples: int | None, labels_file: Path | None
) -> tuple[Calibration, Result]:
    suite = load_suite(snapshot, config_path)
    labels = _labels(labels_file, suite) if labels_file else None  # before any money is spent
    samples = samples or max(FEWEST_SAMPLES, min(MOST_SAMPLES, ceil(OUTPUTS_WANTED / len(suite.cases))))
    result = evaluate(snapshot, config_path, options, samples)
    if result.verdict == "error":
        raise StorygateError("\n".join(result.errors))

    axes = _sampled(result, suite)
    paid, spared = result.spend.cost, result.spend.stored_cost
    output_cost = None if paid is None or spared is None else (paid + spared) / len(result.outputs)
    found = calibrate(axes, *suite.config.gate.samples.bounds(len(axes[0].scores)), output_cost)
    found.warnings += result.warnings
    if (variety := suite.config.variety_pass) and variety.max_drop is not None:
        message = "Variety is gated too. Its false blocks and extra sets are not in these figures."
        found.warnings.append(Notice(kind="variety_left_out", message=message))
    if labels:
        _compare(found, labels, result)
    return found, result


def _labels(file: Path, suite: Suite) -> Labels:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise StorygateError(f"Can't read {file}: {error.strerror}. Check the path given to --labels.") from None
    if len(data) > MAX_FILE_BYTES:
        raise StorygateError(f"{file} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Remove its text column.")
    return read_labels(str(file), data, list(suite.config.axes))


def _sampled(result: Result, suite: Suite) -> list[Sampled]:
    by_case: dict[str, list[Output]] = defaultdict(list)
    for output in sorted(result.outputs, key=lambda output: output.number):
        by_case[output.case].append(output)
    if not by_case or min(map(len, by_case.values())) < 2:
        raise StorygateError("Noise shows only with two scored outputs of every case. Raise `limits` and run again.")
    cases = [by_case[case.id] for case in suite.cases if case.id in by_case]
    graded = {axis.name for axis in result.axes if axis.kind != "variety"}
    return [
        Sampled(
            name,
            [[output.grades[name].score for output in case] for case in cases],
            limit_of(axis, suite.config),
            gated=not axis.advisory,
        )
        for name, axis in suite.config.axes.items()
        if name in graded
    ]


def _compare(found: Calibration, labels: Labels, result: Result) -> None:
    outputs = {output.id: output for output in result.outputs}
    matched = [(outputs[output], scores) for output, scores in labels.scores.items() if output in outputs]
    advice = (
        "Labels belong to stored outputs: use the commit, the store and the --samples that wrote the sheet, "
        "before its samples expire."
    )
    if not matched:
        raise StorygateError(f"No id in the labels file names an output of this run. {advice}")
    if missing := len(labels.scores) - len(matched):
        message = f"{missing} of {len(labels.scores)} labelled outputs are not in this run, and are left out. {advice}"
        found.warnings.append(Notice(kind="labels_unmatched", message=message))
    if labels.unknown_columns:
        message = (
            f"These columns of the labels file name no axis, and are left out: {', '.join(labels.unknown_columns)}."
        )
        found.warnings.append(Notice(kind="labels_unknown_columns", message=message))
    for axis in found.axes:
        name = axis.name
        axis.agreement = agreement([(out.grades[name].score, given[name]) for out, given in matched if name in given])
