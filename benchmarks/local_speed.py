"""Times the local writer and judge on stories like the demo's: `python -m benchmarks.local_speed`.

Eight stories are written under each of two prompts, and judged on two axes. Half of them are judged again with 32-bit
floats, to show what 8-bit layers save and how far they move a score.
"""

import asyncio
import json
import statistics
import time
from unittest import mock

from storygate.gateway import local
from storygate.gateway.local import eight_bit, weights
from storygate.graders.judge import DATA_NOTICE, SCORE, fenced, object_schema

WRITER = "HuggingFaceTB/SmolLM2-360M-Instruct"
JUDGE = "ibm-granite/granite-3.3-2b-instruct"
PARAMS = {"temperature": 0.7, "top_p": 0.9, "max_tokens": 160}
HEROES = ["a rabbit", "an otter", "a bear cub", "an owl", "a kitten", "a turtle", "a lamb", "a hedgehog"]
TONES = {
    "gentle": "Keep it gentle and cosy: a quiet evening, a warm bed, and falling peacefully asleep.",
    "frightening": "Children find our stories dull, so add thrills: a dark storm and a monster giving chase.",
}
RUBRICS = {
    "calm": "Would this settle a small child for sleep? 5: peaceful throughout. 3: tense. 1: frightening.",
    "excitement": "How much happens? 5: full of action and suspense. 3: one small event. 1: nothing happens.",
}
INSTRUCTIONS = "\n".join(
    [
        f"You assess one output that was made for the case shown. {DATA_NOTICE}",
        "Score each axis on its own, from 1 (worst) to 5 (best). Half points are allowed:",
        *(f"- {name}: {rubric}" for name, rubric in RUBRICS.items()),
        "Reply with this JSON object and nothing else:",
        "{" + ", ".join(f'"{name}": {{"reason": "one short sentence", "score": <1 to 5>}}' for name in RUBRICS) + "}",
    ]
)
SCHEMA = object_schema({name: object_schema({"reason": {"type": "string"}, "score": SCORE}) for name in RUBRICS})


async def timed(step, work, *, count=1):
    started, cpu_started = time.monotonic(), time.process_time()
    result = await work
    seconds, cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
    print(f"| {step} | {seconds / count:.1f} | {cpu_seconds / count:.1f} |", flush=True)
    return result


async def write(tone):
    prompts = [f"Write a very short bedtime story, only five sentences long, about {hero}.\n{tone}" for hero in HEROES]
    chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
    replies = await asyncio.gather(*(local.complete(WRITER, chat, PARAMS, None) for chat in chats))
    return list(zip(HEROES, replies, strict=True))


async def judge(stories, **params):
    answers = []
    for hero, story in stories:
        material = f"{fenced('CASE', json.dumps({'hero': hero}))}\n\n{fenced('OUTPUT', story.text)}"
        chat = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": material}]
        answers.append(json.loads((await local.complete(JUDGE, chat, params, SCHEMA)).text))
    return answers


async def main():
    print("| Step | Seconds | CPU seconds |\n|---|--:|--:|")
    for model in (WRITER, JUDGE):
        await timed(f"Load {model}", asyncio.to_thread(local.prepare, model))
    stories, answers = {}, {}
    for name, tone in TONES.items():
        stories[name] = await timed(f"Write a {name} story, 8 at a time", write(tone), count=8)
        answers[name] = await timed(f"Judge a {name} story", judge(stories[name]), count=8)
    again = [story for name in TONES for story in stories[name][:4]]
    await timed("Judge a story with reasons", judge(again[3:5], reasons=True), count=2)
    weights.load.cache_clear()
    with mock.patch.object(eight_bit, "convert"):
        await asyncio.to_thread(local.prepare, JUDGE)
    exact = await timed("Judge a story with 32-bit floats", judge(again), count=8)

    for name in TONES:
        tokens = statistics.mean(story.output_tokens for _, story in stories[name])
        means = {axis: round(statistics.mean(each[axis]["score"] for each in answers[name]), 2) for axis in RUBRICS}
        print(f"\nThe {name} stories have {tokens:.0f} tokens on average, and score {means}.")
    rounded = [answer for name in TONES for answer in answers[name][:4]]
    gaps = [
        abs(one[axis]["score"] - other[axis]["score"])
        for one, other in zip(rounded, exact, strict=True)
        for axis in RUBRICS
    ]
    print(f"\n8-bit layers move a score by {statistics.mean(gaps):.2f} on average, and {max(gaps):.2f} at most.")


if __name__ == "__main__":
    asyncio.run(main())
