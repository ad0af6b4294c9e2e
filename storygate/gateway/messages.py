"""What goes to a model and what comes back."""

from dataclasses import dataclass

from pydantic import JsonValue

from storygate.suite.config import Price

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


@dataclass(frozen=True)
class Facts:
    """What the provider's catalogue says of a model."""

    price: Price | None = None
    retires: str | None = None
    pinned: str | None = None  # the dated name, when this one is an alias


@dataclass
class CallFailed(Exception):
    message: str
    status: int
    retry_after: float | None = None
    about_input: bool = False  # this input was refused; others may go through
