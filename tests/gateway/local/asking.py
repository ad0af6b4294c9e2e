"""Requests in the shapes that the graders send."""

import asyncio

from storygate.gateway import local
from storygate.graders.judge import SCORE, object_schema


def chat(text):
    return [{"role": "user", "content": text}]


def schema(rubric, *, trap=None, scale=SCORE["enum"]):
    questions = {rubric: object_schema({"reason": {"type": "string"}, "score": {"type": "number", "enum": scale}})}
    if trap:
        questions[trap] = object_schema({"reason": {"type": "string"}, "found": {"type": "boolean"}})
    return object_schema(questions)


def ask(model, text, schema=None, **params):
    return asyncio.run(local.complete(str(model), chat(text), params, schema))
