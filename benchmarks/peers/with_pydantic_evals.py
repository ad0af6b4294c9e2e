"""The job in pydantic-evals: both sides at once, one judge call an output, variety as a report evaluator."""

import asyncio
import json
from dataclasses import dataclass

from job import JOB, axis_scores, judge_prompt, length_score, save, variety_prompt
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, ReportEvaluator
from pydantic_evals.reporting.analyses import ScalarResult

writer, critic = Agent("openai-chat:writer"), Agent("openai-chat:critic")


@dataclass
class Axes(Evaluator):
    async def evaluate(self, ctx):
        reply = await critic.run(judge_prompt(ctx.output))
        return axis_scores(reply.output) | {"length": length_score(ctx.output, ctx.inputs)}


@dataclass
class Variety(ReportEvaluator):
    async def evaluate(self, ctx):
        stories = {case.inputs["id"]: case.output for case in ctx.report.cases}
        reply = await critic.run(variety_prompt(list(stories.values())))
        return ScalarResult(title="variety", value=json.loads(reply.output)["variety_score"])


async def measure(side):
    async def write(case):
        return (await writer.run(case[side])).output

    cases = [Case(name=case["id"], inputs=case) for case in JOB["cases"]]
    dataset = Dataset(name=side, cases=cases, evaluators=[Axes()], report_evaluators=[Variety()])
    return await dataset.evaluate(write, repeat=JOB["repeats"], max_concurrency=JOB["concurrency"] // 2, progress=False)


async def main():
    reports = dict(zip(("base", "head"), await asyncio.gather(measure("base"), measure("head")), strict=True))
    save(
        {
            side: [{axis: score.value for axis, score in case.scores.items()} for case in report.cases]
            for side, report in reports.items()
        },
        {side: report.analyses[0].value for side, report in reports.items()},
    )


asyncio.run(main())
