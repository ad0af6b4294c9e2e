"""The weekly look at the default branch's history. It sets no status, since it is about no one commit."""

from dataclasses import replace

from storygate.engine.history.run import score_history
from storygate.engine.history.walk import Span
from storygate.github.step import Step
from storygate.github.suites import listed_configs
from storygate.report.terminal import progress

COMMITS_TO_FETCH = 5000


def on_history(step: Step) -> None:
    with step.checkout() as clone:
        tip = clone.repository.snapshot("HEAD")
        configs = listed_configs(step, tip)
        step.reports.expect(configs)
        clone.deepen(tip, COMMITS_TO_FETCH)
        for config in configs:
            with progress() as advance:
                history = score_history(Span(today=tip, tip=tip), config, replace(step.options(), progress=advance))
            step.reports.add_history(history)
