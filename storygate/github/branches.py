"""Fills the store for the default branch. It sets no status: nothing is compared, so nothing may turn green."""

import os
from dataclasses import replace

from storygate.engine.evaluate import evaluate
from storygate.github.step import Step
from storygate.github.suites import listed_configs
from storygate.report.terminal import progress


def on_branch(step: Step) -> None:
    job = step.job
    if job.event == "push":
        ref = job.payload.get("ref") or os.environ.get("GITHUB_REF")
        if ref != f"refs/heads/{job.payload['repository']['default_branch']}":
            return step.skip("Only a push to the default branch fills the store.")
    if step.inputs.history:
        from storygate.github.history import on_history

        return on_history(step)
    with step.checkout() as clone:
        snapshot = clone.repository.snapshot("HEAD")
        configs = listed_configs(step, snapshot)
        step.reports.expect(configs)
        for config in configs:
            with progress() as advance:
                options = replace(step.options(), live=job.event == "schedule", progress=advance)
                result = evaluate(snapshot, config, options)
            step.reports.add(result, job.links())
    return None
