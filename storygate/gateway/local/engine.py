"""Answers one batch of requests: writes, judges, or compares a set."""

import time
from collections.abc import Callable
from dataclasses import replace

import torch

from storygate.gateway.local.comparing import compare
from storygate.gateway.local.judging import judge
from storygate.gateway.local.params import Sampling
from storygate.gateway.local.requests import Comparing, Judging, Request
from storygate.gateway.local.weights import load
from storygate.gateway.local.writing import write
from storygate.gateway.messages import Reply


def answer(requests: list[Request], checkpoint: Callable[[], None]) -> list[Reply]:
    """Only requests to write come several at a time."""
    first = requests[0]
    weights = load(first.model)
    started = time.monotonic()
    # The hook runs before every layer, since one pass over a batch can take a minute.
    with torch.inference_mode(), torch.nn.modules.module.register_module_forward_pre_hook(lambda *_: checkpoint()):
        match first.task:
            case Sampling():
                replies = write(weights, requests, first.task)
            case Judging():
                replies = [judge(weights, first, first.task)]
            case Comparing():
                replies = [compare(weights, first, first.task)]
    seconds = time.monotonic() - started
    return [replace(reply, seconds=seconds, cost=0) for reply in replies]
