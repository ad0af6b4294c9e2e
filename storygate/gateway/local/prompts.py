"""A request's messages as a model's tokens."""

import jinja2

from storygate.errors import StorygateError
from storygate.gateway.local.params import Sampling
from storygate.gateway.local.requests import Request
from storygate.gateway.local.tokens import defused
from storygate.gateway.local.weights import Weights


def prompt_for(weights: Weights, request: Request, *, room: int) -> list[int]:
    """`room` is how many tokens the model must be able to add."""
    # What is judged is data, and must not end the turn. What is written from is sent unchanged.
    controls = [] if isinstance(request.task, Sampling) else weights.control_tokens
    chat = [message | {"content": defused(message["content"], controls)} for message in request.messages]
    try:
        prompt = weights.prompt(chat)
    except jinja2.TemplateError as error:
        raise StorygateError(f"The chat template of local/{weights.name} refuses these messages: {error}") from None
    if len(prompt) + room > weights.context:
        raise StorygateError(
            f"A prompt of {len(prompt)} tokens leaves no room to answer: local/{weights.name} holds {weights.context}. "
            "Shorten it, or name a model with a longer context."
        )
    return prompt
