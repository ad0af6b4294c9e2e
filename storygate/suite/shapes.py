"""The kinds of value that the parts of storygate.yml share."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]


def frozen(path: str) -> str:
    if re.fullmatch(r"[a-zA-Z][\w+.-]*://\S*", path.strip()):
        raise ValueError(
            "a URL is refused here, because what it serves can change between runs. Commit the content and use that"
        )
    return path


def listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


def exactly_one(found: list[str], choices: str) -> None:
    if len(found) != 1:
        raise ValueError(f"give exactly one of {choices}" + (f", not {' and '.join(found)}" if found else ""))


Text = Annotated[str, Field(pattern=r"\S")]
Frozen = Annotated[Text, AfterValidator(frozen)]
Texts = Annotated[list[Text], BeforeValidator(listed, json_schema_input_type=list[str] | str)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(not_boolean)]
