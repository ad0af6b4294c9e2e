"""The job in Inspect: a task for each side, both at once, one judge call an output, then variety for both."""

import asyncio
import json

from inspect_ai import Task, eval_async
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate
from job import JOB, axis_scores, judge_prompt, length_score, save, variety_prompt


def model(name):
    return get_model(f"openai/{name}", responses_api=False, config=GenerateConfig(max_connections=JOB["concurrency"]))


@scorer(metrics={"*": [mean()]})
def axes():
    async def score(state, target):
        story = state.output.completion
        reply = await model("critic").generate(judge_prompt(story))
        return Score(value=axis_scores(reply.completion) | {"length": length_score(story, state.metadata)})

    return score


def task(side):
    samples = [Sample(case[side], id=case["id"], metadata=case) for case in JOB["cases"]]
    return Task(name=side, dataset=samples, solver=generate(), scorer=axes(), epochs=JOB["repeats"])


async def variety(log):
    stories = [sample.output.completion for sample in log.samples if sample.epoch == 1]
    reply = await model("critic").generate(variety_prompt(stories))
    return log.eval.task, json.loads(reply.completion)["variety_score"]


async def main():
    logs = await eval_async(
        [task("base"), task("head")], model=model("writer"), max_tasks=2, max_samples=JOB["concurrency"]
    )
    save(
        {log.eval.task: [sample.scores["axes"].value for sample in log.samples] for log in logs},
        dict(await asyncio.gather(*map(variety, logs))),
    )


asyncio.run(main())
