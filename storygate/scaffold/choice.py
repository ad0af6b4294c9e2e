"""What the gate will run, with the proof that it does."""

from dataclasses import dataclass, field
from typing import Any

from storygate.scaffold.proof import Proof
from storygate.scaffold.shape import Shape


@dataclass(frozen=True, kw_only=True)
class Choice:
    reference: str  # a file, or file:function
    generate: dict[str, Any]  # for the config
    shape: dict[str, Shape]
    proof: Proof
    ungated: list[str] = field(default_factory=list)  # a line for each call site that it doesn't lead to
    files: dict[str, str] = field(default_factory=dict)  # that `generate` names, and that are still to be written
