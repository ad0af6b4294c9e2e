"""Writes the stories that clusters.py reads: `python -m benchmarks.write_stories PART`.

Each writer tells each premise three times, with three different heroes. Nothing is left out or edited.
"""

import asyncio
import csv
import itertools
import sys
from pathlib import Path

import yaml

from storygate.gateway import local
from storygate.graders.variety import opening

DATA = Path(__file__).parent / "data"
PROMPT = "Write a bedtime story of about 100 words, with no title. It is about {hero}, who {premise}."
PARAMS = {"temperature": 0.7, "top_p": 0.9, "max_tokens": 110}


async def write(writer, hero, premise):
    messages = [{"role": "user", "content": PROMPT.format(hero=hero, premise=premise)}]
    reply = await local.complete(writer, messages, PARAMS, None)
    return {"writer": writer.partition("/")[2], "hero": hero, "premise": premise, "opening": opening(reply.text)}


async def write_all(*, writers, heroes, premises):
    thrice = [premise for premise in premises for _ in range(3)]
    stories = []
    for writer in writers:
        cases = zip(itertools.cycle(heroes), thrice)
        stories += await asyncio.gather(*(write(writer, hero, premise) for hero, premise in cases))
    return stories


async def main(part):
    stories = []
    for plan in yaml.safe_load((DATA / "premises.yml").read_text())[part]:
        stories += await write_all(**plan)
    with (DATA / f"stories-{part}.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(stories[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(stories)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
