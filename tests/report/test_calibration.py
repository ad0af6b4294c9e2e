from storygate.decide.calibration import AxisCalibration, Calibration, Forecast
from storygate.report.calibration import render_calibration
from storygate.result import Result


def test_a_pass_or_fail_axis_is_in_percent_and_its_suggestion_can_be_pasted():
    figures = {"mean": 4.6, "noise": 1.2, "max_drop": 0.6, "smallest_drop_caught": 1, "suggested_max_drop": 0.8}
    axes = [
        AxisCalibration(name=name, pass_fail=name == "label", gated=True, pinned=False, false_block=0.02, **figures)
        for name in ("label", "calm")
    ]
    run = Forecast(outputs=32, waves=1, cost=None)
    found = Calibration(cases=8, outputs=96, trials=1000, false_block=0.04, cold=run, warm=run, axes=axes, warnings=[])
    text = render_calibration(found, Result.model_construct(head=None))
    assert "| label | 90% | 30 points | 15 points | 2.0% | 25 points | 0.8 (20 points) |" in text
    assert "| calm | 4.60 | 1.20 | 0.6 | 2.0% | 1.00 | 0.8 |" in text
