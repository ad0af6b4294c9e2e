"""What the Python peers share: the job that speed.py wrote to job.json, and the grading that none of them has ready."""

import json
import random
from pathlib import Path

JOB = json.loads(Path("job.json").read_text())


def length_score(story, case):
    share = len(story.split()) / (case["minutes"] * 130)
    return 5 if share >= 0.8 else 4 if share >= 0.5 else 1


def judge_prompt(story):
    return f"{JOB['judge']}\n\n{story}"


def axis_scores(reply):
    return {axis: grade["score"] for axis, grade in json.loads(reply).items()}


def variety_prompt(stories):
    openings = [story[:400] for story in random.sample(stories, len(stories))]
    return "\n\n".join([JOB["variety"], *(f"#{n} {opening}" for n, opening in enumerate(openings, 1))])


def save(scores, variety):
    """For each side: every output's scores, and the variety reply."""
    Path("scores.json").write_text(json.dumps({"scores": scores, "variety": variety}))
