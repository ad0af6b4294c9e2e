"""Writes the replies to a batch of requests."""

from storygate.gateway.local.params import Sampling
from storygate.gateway.local.prompts import prompt_for
from storygate.gateway.local.reader import reader_for
from storygate.gateway.local.requests import Request
from storygate.gateway.local.sampling import Sampler
from storygate.gateway.local.weights import Weights
from storygate.gateway.messages import Reply

DEFAULT_MAX_TOKENS = 4096  # small models can repeat themselves for ever


def write(weights: Weights, requests: list[Request], sampling: Sampling) -> list[Reply]:
    prompts = [prompt_for(weights, request, room=1) for request in requests]
    most = sampling.max_tokens or DEFAULT_MAX_TOKENS
    limits = [min(most, weights.context - len(prompt)) for prompt in prompts]

    def has_ended(tokens: list[int]) -> bool:
        # Each token holds at least a byte, so a stop text that was just completed lies within these last ones.
        stopped = any(stop in weights.decode(tokens[-len(stop.encode()) - 1 :]) for stop in sampling.stop)
        return stopped or tokens[-1] in weights.ends

    def finished(row: int, tokens: list[int]) -> bool:
        return has_ended(tokens) or len(tokens) >= limits[row]

    sampler = Sampler(sampling, weights.network.generation_config)
    written = reader_for(weights).read(prompts).write(sampler.choose, finished)
    return [
        Reply(
            text=_before_any(weights.decode(tokens), sampling.stop),
            version=weights.version,
            input_tokens=len(prompt),
            output_tokens=len(tokens),
            cut_off=not has_ended(tokens),
        )
        for prompt, tokens in zip(prompts, written, strict=True)
    ]


def _before_any(text: str, stops: tuple[str, ...]) -> str:
    return min((text.partition(stop)[0] for stop in stops), key=len, default=text)
