"""A local model's `params`, in OpenAI's names. Each is followed, has no bearing on the text, or is refused."""

from typing import Annotated, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from storygate.errors import StorygateError

# These say how a reply is delivered, billed or filed.
_NO_BEARING = {
    "metadata",
    "parallel_tool_calls",
    "prompt_cache_key",
    "safety_identifier",
    "service_tier",
    "store",
    "stream",
    "stream_options",
    "user",
}
# With these values, a parameter asks for no more than one reply in plain text.
_PLAIN_VALUES: dict[str, list[JsonValue]] = {
    "function_call": ["none", "auto"],
    "functions": [[]],
    "logit_bias": [{}],
    "logprobs": [False],
    "modalities": [["text"]],
    "n": [1],
    "response_format": [{"type": "text"}],
    "tool_choice": ["none", "auto"],
    "tools": [[]],
}


class Sampling(BaseModel):
    """None leaves the choice to the model's own generation config."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=1)
    max_tokens: int | None = Field(None, ge=1, validation_alias=AliasChoices("max_tokens", "max_completion_tokens"))
    stop: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    seed: int | None = None
    frequency_penalty: float = Field(0, ge=-2, le=2)
    presence_penalty: float = Field(0, ge=-2, le=2)

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_several(cls, stop: object) -> object:
        return [stop] if isinstance(stop, str) else stop

    @classmethod
    def of(cls, params: dict[str, JsonValue]) -> Self:
        given = {name: value for name, value in params.items() if _asks_for_something(name, value)}
        if "max_tokens" in given:  # the config's limit, beside an app's under its other name
            given.pop("max_completion_tokens", None)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
        name = problem["loc"][0]
        if problem["type"] != "extra_forbidden":
            raise StorygateError(f"A local model can't use this `{name}`. {problem['msg']}.")
        raise StorygateError(
            f"A local model can't follow `{name}`. It takes {', '.join(cls.model_fields)}, and writes one reply in "
            f"plain text. Leave `{name}` out, or name a hosted model or one behind a server."
        )


def wants_reasons(params: dict[str, JsonValue]) -> bool:
    """This is all that a judge reads of its `params`, since it samples nothing."""
    reasons = params.get("reasons", False)
    if not isinstance(reasons, bool):
        raise StorygateError("`reasons` in a local judge's `params` must be true or false.")
    return reasons


def _asks_for_something(name: str, value: JsonValue) -> bool:
    return value is not None and name not in _NO_BEARING and value not in _PLAIN_VALUES.get(name, [])
