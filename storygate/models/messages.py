"""What goes to a model and what comes back."""

from dataclasses import dataclass

from pydantic import JsonValue

Message = dict[str, JsonValue]
Schema = dict[str, JsonValue]


@dataclass(frozen=True)
class Reply:
    text: str
    version: str  # the model's name as the provider reports it
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False
    refusal: str | None = None
    cost: float | None = None
    seconds: float = 0
