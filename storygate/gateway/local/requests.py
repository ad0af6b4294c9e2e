"""A request to a local model, checked before any weights are loaded."""

from dataclasses import dataclass
from typing import Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, JsonValue, ValidationError

from storygate.errors import StorygateError
from storygate.gateway.messages import Message, Schema
from storygate.hashing import digest


class Sampling(BaseModel):
    """None leaves the choice to the model's own generation config."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=1)
    max_tokens: int | None = Field(None, ge=1, validation_alias=AliasChoices("max_tokens", "max_completion_tokens"))

    @classmethod
    def of(cls, params: dict[str, JsonValue]) -> Self:
        try:
            return cls.model_validate(params)
        except ValidationError as error:
            problem = error.errors()[0]
            unknown = problem["type"] == "extra_forbidden"
            advice = f"It takes {', '.join(cls.model_fields)}" if unknown else problem["msg"]
            raise StorygateError(f"A local model can't use this `{problem['loc'][0]}` in `params`. {advice}.") from None


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[dict[str, str]]
    sampling: Sampling
    schema: Schema | None
    batch: str  # requests that agree in this can run together

    @classmethod
    def of(cls, model: str, messages: list[Message], sampling: Sampling, schema: Schema | None) -> Self:
        plain = [{"role": str(message["role"]), "content": _text(message.get("content"))} for message in messages]
        return cls(model, plain, sampling, schema, digest(model, sampling.model_dump(), schema))

    @property
    def size(self) -> int:
        return sum(len(message["content"]) for message in self.messages)


def _text(content: JsonValue) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") if isinstance(part, dict) else None) for part in content)
    raise StorygateError("A local model reads text alone. Use a hosted model for images, files and tool calls.")
