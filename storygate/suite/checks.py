"""The shape of an axis's `checks`. Descriptions here become the editor schema."""

import json
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, JsonValue, Tag, model_validator

from storygate.suite.shapes import Positive, Strict, Text, Texts, exactly_one, frozen
from storygate.suite.values import JsonFloat

KINDS = (
    "equals",
    "contains",
    "not_contains",
    "matches",
    "not_matches",
    "json_schema",
    "command",
    "calls",
    "not_calls",
    "traces_to",
)
# Under these keys, a YAML value stays as it was typed, as a case's does: `007` is not 7.
KEPT_AS_TYPED = frozenset({"equals", "contains", "not_contains", "calls", "not_calls", "path"})


def as_text(value: Any) -> str:
    if isinstance(value, JsonFloat):
        return value.text
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_phrases(value: object) -> object:
    return [as_text(item) if isinstance(item, int | float) else item for item in as_list(value)]


def _as_calls(value: object) -> object:
    return [{"name": item} if isinstance(item, str) else item for item in as_list(value)]


class ExpectedValue(Strict):
    """It holds the value of `equals`, so that an expected null is not taken for a missing key."""

    value: Any


class ExpectedCall(Strict):
    name: Text = Field(description="The tool.")
    arguments: dict[str, Any] | str = Field({}, description="The arguments that matter. The call may have others.")

    def __str__(self) -> str:
        return f"{self.name}({as_text(self.arguments)})" if self.arguments else self.name


Phrase = str | float | bool
Phrases = Annotated[
    list[Text], Field(min_length=1), BeforeValidator(_as_phrases, json_schema_input_type=list[Phrase] | Phrase)
]
Calls = Annotated[
    list[ExpectedCall], BeforeValidator(_as_calls, json_schema_input_type=list[ExpectedCall | str] | ExpectedCall | str)
]


class Check(Strict):
    file: Text | None = Field(None, description="The fenced block to read. Without it, the whole output.")
    path: Annotated[
        Text | None,
        BeforeValidator(lambda value: str(value) if type(value) is int else value, json_schema_input_type=str | int),
    ] = Field(None, description="The part of a JSON output to read, such as order.items[0].name.")
    equals: Annotated[
        ExpectedValue | None, BeforeValidator(lambda value: {"value": value}, json_schema_input_type=Any)
    ] = Field(None, description="The right answer, such as {{ expected }}. JSON is compared as data.")
    ignore_case: bool | None = Field(None, description="With `equals`: letter case doesn't matter.")
    contains: Phrases | None = Field(None, description="A text, or a list of them, that must occur in any letter case.")
    not_contains: Phrases | None = Field(None, description="A text, or a list of them, that must not occur.")
    matches: Text | None = Field(None, description="A regular expression that must occur.")
    not_matches: Text | None = Field(None, description="A regular expression that must not occur.")
    json_schema: Annotated[
        dict[str, JsonValue] | str | None,
        AfterValidator(lambda value: frozen(value) if isinstance(value, str) else value),
    ] = Field(None, description="A JSON Schema, or a file that holds one.")
    command: Text | None = Field(None, description="A shell line that must exit 0 among the output's files.")
    calls: Calls | None = Field(None, description="Tools that must be called, in this order. [] allows none.")
    not_calls: Calls | None = Field(None, description="Tools that must not be called.")
    traces_to: Texts | None = Field(None, min_length=1, description="The paths that `property` may be set to.")
    property: Text | None = Field(None, description="The property whose every value `traces_to` proves.")
    timeout: Positive | None = Field(None, description="Seconds that the check may take.")

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        exactly_one(self.given(*KINDS), ", ".join(KINDS))
        if len(self.given("property", "traces_to")) == 1:
            raise ValueError("`property` and `traces_to` go together")
        if self.path and self.given("calls", "not_calls"):
            raise ValueError("`path` reads the output, not a call. Write the call as {name, arguments}")
        says_the_default = self.ignore_case and self.given("contains", "not_contains")
        if self.ignore_case is not None and not self.equals and not says_the_default:
            raise ValueError(
                "`ignore_case` goes with `equals`. `contains` always ignores letter case, "
                "and a regular expression does when it starts with (?i)"
            )
        return self

    def kind(self) -> str:
        return self.given(*KINDS)[0]


def _names_a_field(text: str) -> str:
    if not (text.strip().startswith("{{") and text.strip().endswith("}}")):
        raise ValueError('give a list of checks, or the field that holds each case\'s own, such as "{{ expect }}"')
    return text


# With the tags, a fault in the list is reported once, and not again as "this is not text".
CheckList = Annotated[
    Annotated[list[Check], Field(min_length=1), Tag("list[Check]")]
    | Annotated[str, AfterValidator(_names_a_field), Tag("str")],
    Discriminator(lambda value: "str" if isinstance(value, str) else "list[Check]"),
]
