"""A likely prompt, and what it reads from a case."""

from dataclasses import dataclass, field
from typing import Literal

# A use is the way from a case to one value: ("child", "pets", ITEM, "age", NUMBER).
Use = tuple[str, ...]
ITEM = "[]"
NUMBER = "<number>"
FLAG = "<flag>"


@dataclass(frozen=True)
class Candidate:
    # A template is Jinja, a format has Python's {fields}, and a constant is a system prompt kept in code.
    kind: Literal["template", "format", "function", "constant"]
    path: str  # from the config's folder
    uses: list[Use] = field(default_factory=list)
    name: str | None = None
    call: str | None = None  # the expression that calls a function which does not take the case as it is

    @property
    def reference(self) -> str:
        return f"{self.path}:{self.name}" if self.name else self.path
