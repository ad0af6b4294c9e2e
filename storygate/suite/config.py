"""The shape of storygate.yml. Descriptions here become the editor schema."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from storygate.result import VARIETY
from storygate.suite.checks import CheckList
from storygate.suite.shapes import Frozen, Positive, Strict, Text, Texts, exactly_one, frozen, listed, not_boolean

DEFAULT_CONFIG = "storygate.yml"
MOST_SAMPLES = 200

AxisKind = Literal["rubric", "words", "score", "checks"]
Syntax = Literal["jinja", "format", "dollar"]
_RESERVED_PARAMS = (
    {"model", "messages", "api_base", "base_url", "api_key", "custom_llm_provider", "stream", "n"}
    | {"num_retries", "max_retries", "fallbacks", "mock_response", "caching"}
)  # fmt: skip
_SAMPLING_PARAMS = (
    {"temperature", "top_p", "top_k", "max_tokens", "max_completion_tokens", "stop", "seed", "response_format"}
    | {"frequency_penalty", "presence_penalty", "reasoning_effort", "thinking", "verbosity"}
    | {"tools", "tool_choice", "parallel_tool_calls"}
)  # fmt: skip
_FUNCTION = re.compile(r"(.+\.(?:py|[cm]?[jt]s|[jt]sx)):([\w$.]+)")


def split_function(reference: str) -> tuple[str, str] | None:
    """The two halves of `file:function`, or None for a plain file."""
    found = _FUNCTION.fullmatch(reference)
    return (found[1], found[2]) if found else None


def _rubric(text: str) -> str:
    return text if text.startswith("file://") else frozen(text)


def _function(reference: str) -> str:
    if not split_function(reference):
        raise ValueError("write it as file:function, with a Python, TypeScript or JavaScript file")
    return reference


def _share(value: object) -> object:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


def check_params(params: dict[str, JsonValue], untrusted: bool = False) -> dict[str, JsonValue]:
    """litellm reads its own settings from among the parameters, and some would reroute, repeat or fake a call."""
    if reserved := sorted(params.keys() & _RESERVED_PARAMS):
        raise ValueError(f"`{reserved[0]}` can't be a parameter. storygate makes each request itself")
    if untrusted and (unusual := sorted(params.keys() - _SAMPLING_PARAMS)):
        raise ValueError(f"a fork may change sampling parameters only, and `{unusual[0]}` is not one")
    return params


Function = Annotated[Frozen, AfterValidator(_function)]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=64)]
Variable = Annotated[str, Field(pattern=r"^\w+$")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(not_boolean)]
Count = Annotated[int, Field(ge=1), BeforeValidator(not_boolean)]
Score = Annotated[float, Field(ge=1, le=5), BeforeValidator(not_boolean)]


class Price(Strict):
    input: Amount = Field(description="US dollars for a million prompt tokens.")
    output: Amount = Field(description="US dollars for a million generated tokens.")


class ModelOptions(Strict):
    params: Annotated[dict[str, JsonValue], AfterValidator(check_params)] = Field(
        {}, description="Sent with every request, such as temperature."
    )
    api_base: Text | None = Field(None, description="The endpoint, when it isn't the provider's own.")
    api_key_env: Variable | None = Field(None, description="The environment variable that holds the key.")
    family: Text | None = Field(None, description="The model's maker, for aliases and Azure deployments.")
    price: Price | None = Field(None, description="For models whose price litellm doesn't know.")


class Model(ModelOptions):
    model: Text = Field(description="Any litellm model, or local/<Hugging Face name or folder>.")


class Endpoint(Strict):
    api_base: Annotated[str, Field(pattern=r"^https?://\S+$")] = Field(description="Where the app's calls go.")
    api_key_env: Variable | None = Field(None, description="The environment variable that holds the key.")


Arguments = list[JsonValue] | dict[str, JsonValue]


class Generate(ModelOptions):
    model: Text | None = Field(
        None, description="Any litellm model, or local/<Hugging Face name or folder>. It replaces an app's own."
    )
    app: Function | None = Field(None, description="file:function of the app, which calls its models itself.")
    args: Annotated[Arguments, BeforeValidator(listed, json_schema_input_type=Arguments | str)] | None = Field(
        None, description="With `app`: an expression over the case for each argument, in order or by name."
    )
    endpoints: dict[Variable, Endpoint] = Field({}, description="The app's own base-URL variables, by name.")
    prompt: Frozen | None = Field(None, description="A Jinja template file, or file:function that builds the prompt.")
    system: Frozen | None = Field(None, description="A Jinja template file for the system message.")
    syntax: Syntax | None = Field(
        None, description="How templates name fields: {{ field }}, {field} or ${field}. Found by itself when it can be."
    )
    pipeline: Function | None = Field(None, description="file:function(case, chat) that returns the final output.")
    command: Text | None = Field(None, description="A shell line: the case as JSON in, the output out.")
    setup: Text | None = Field(None, description="A shell line that runs once in each side's tree.")
    env: Texts = Field([], description="Names of more environment variables that app code may see.")
    python: Text | None = Field(None, description="The app's Python interpreter, when it isn't found by itself.")
    timeout: Positive | None = Field(None, description="Seconds that app code may take for one case.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        exactly_one(self.given("app", "prompt", "pipeline", "command"), "app, prompt, pipeline and command")
        if self.model is None and not self.calls_models_itself:
            raise ValueError("add `model`, such as openai/gpt-5.4-mini")
        if self.args is not None and not self.app:
            raise ValueError("`args` goes with `app`")
        if self.app and not self.model and (self.params or self.api_base or self.api_key_env):
            raise ValueError(
                "`params`, `api_base` and `api_key_env` go with `model`. An app's requests are sent as it makes them, "
                "and `endpoints` says where to"
            )
        if self.system and not self.is_template:
            raise ValueError("`system` goes with a template file. A function returns its own system message")
        return self

    @property
    def is_template(self) -> bool:
        return self.prompt is not None and split_function(self.prompt) is None

    @property
    def calls_models_itself(self) -> bool:
        return bool(self.app or self.command)

    @property
    def entry(self) -> str | None:
        """The file to start from. A command has none."""
        reference = self.app or self.prompt or self.pipeline
        return reference and (split_function(reference) or (reference,))[0]

    def as_model(self) -> Model:
        return Model.model_validate(self.model_dump(include=set(Model.model_fields)))


class TaughtBy(Strict):
    file: Frozen = Field(description="The prompt file that gives the lesson.")
    text: Text = Field(description="Words that the file holds once it does.")


class Traps(Strict):
    file: Text | None = Field(None, description="The fenced block that the judge reads. Without it, the whole output.")
    catalog: dict[Name, Frozen] = Field(min_length=1, description="Each trap's name and what it looks like.")


class Axis(Strict):
    rubric: Annotated[Text, AfterValidator(_rubric)] | None = Field(
        None, description="For the judge: what a 1, a 3 and a 5 look like, or the path of a file that says so."
    )
    sees: Literal["request"] | None = Field(None, description="With `rubric`: also show the judge the last request.")
    words: Annotated[
        Text | None,
        BeforeValidator(
            lambda value: str(value) if type(value) in (int, float) else value, json_schema_input_type=str | float
        ),
    ] = Field(None, description="The target word count, as an expression over the case's fields.")
    bands: dict[Annotated[Amount, BeforeValidator(_share)], Score] | None = Field(
        None, min_length=1, description="With `words`: from this share of the target, this score."
    )
    score: Function | None = Field(None, description="file:function(output, case) that returns 1 to 5.")
    checks: CheckList | None = Field(
        None, description="Tests that must all hold, or a template that names the field with each case's own."
    )
    traps: Traps | None = Field(None, description="Faults that the judge looks for once the checks hold.")
    max_drop: Amount | None = Field(None, description="The largest fall of the mean that passes.")
    advisory: bool = Field(False, description="Show the axis, but never block on it.")
    floor: Score | None = Field(
        None, description="Block when a head output scores under this, unless base's do so as often."
    )
    taught_by: TaughtBy | None = Field(None, description="Grade only once the prompt gives this lesson.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = self.given("rubric", "words", "score") + self.given("checks", "traps")[:1]
        exactly_one(kinds, "rubric, words, score and checks or traps")
        if self.bands and self.words is None:
            raise ValueError("`bands` goes with `words`")
        if self.sees and self.rubric is None:
            raise ValueError("`sees` goes with `rubric`")
        return self

    @property
    def kind(self) -> AxisKind:
        return "rubric" if self.rubric else "words" if self.words else "score" if self.score else "checks"


class Variety(Strict):
    max_drop: Amount | None = Field(None, description="Gate on variety too. Without it, variety only informs.")


class Samples(Strict):
    min: Count | None = Field(None, le=MOST_SAMPLES, description="2, or 1 with 16 cases or more.")
    max: Count | None = Field(None, le=MOST_SAMPLES, description="The cap: 12.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min and self.max and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self

    def bounds(self, cases: int) -> tuple[int, int]:
        most = self.max or max(12, self.min or 0)
        return self.min or min(most, 1 if cases >= 16 else 2), most


class Gate(Strict):
    max_drop: Amount = Field(0.3, description="The largest fall of an axis's mean that passes.")
    samples: Annotated[
        Samples,
        BeforeValidator(
            lambda value: {"min": value, "max": value} if isinstance(value, int | float | str) else value,
            json_schema_input_type=Samples | int,
        ),
    ] = Field(default_factory=Samples, description="Samples per case and side. A plain number fixes the count.")
    blame: bool = Field(True, description="When a change is blocked, find the edit that did it.")


class Limits(Strict):
    max_cost: Amount | None = Field(10.0, description="US dollars for one run.")
    max_calls: Annotated[int, Field(ge=0), BeforeValidator(not_boolean)] | None = Field(
        None, description="Model requests for one run, retries included."
    )
    timeout: Positive | None = Field(None, description="Seconds for one run.")
    call_timeout: Positive = Field(300, description="Seconds for one model request.")
    retry_timeout: Amount = Field(120, description="Seconds that a provider may stay down before the run gives up.")
    concurrency: Count = Field(64, le=500, description="Requests at once. It backs off by itself on rate limits.")


def _switch(value: object) -> object:
    """YAML 1.2 reads `no` and `off` as text, but people mean them as switches here."""
    word = str(value).lower() if isinstance(value, bool | str) else None
    return False if word in ("false", "no", "off") else {} if word in ("true", "yes", "on") else value


class Config(Strict):
    name: Name | None = Field(None, description="Keeps suites apart in one repository.")
    cases: Annotated[
        list[dict[str, Any]] | str, AfterValidator(lambda value: frozen(value) if isinstance(value, str) else value)
    ] = Field(description="A .yml, .json, .jsonl, .csv or .tsv file, or a list right here.")
    watch: Texts = Field([], description="Patterns for more files that count as prompt files.")
    generate: Generate
    judge: Model | None = None
    preset: Literal["bedtime-story"] | None = Field(None, description="Ready axes, which `axes` adds to or overrides.")
    axes: dict[Name, Axis] = Field(min_length=1)
    variety: Annotated[
        Variety | Literal[False] | None, BeforeValidator(_switch, json_schema_input_type=Variety | bool | None)
    ] = Field(None, description="On for suites with a rubric axis. false turns it off.")
    gate: Gate = Field(default_factory=Gate)
    limits: Limits = Field(default_factory=Limits)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.judge is None and self.uses_judge:
            raise ValueError("rubrics, traps and variety need a judge. Add `judge: {model: ...}`")
        if "all" in self.axes or (VARIETY in self.axes and self.variety and self.variety.max_drop is not None):
            raise ValueError(f"`all` and a gated `{VARIETY}` have their own meaning in waivers. Rename that axis")
        traps = {
            (name, text, axis.traps.file)
            for axis in self.axes.values()
            if axis.traps
            for name, text in axis.traps.catalog.items()
        }
        asked = Counter([name for name, _, _ in traps] + [name for name, axis in self.axes.items() if axis.rubric])
        if twice := [name for name, count in asked.items() if count > 1]:
            raise ValueError(f"`{twice[0]}` names two different questions for the judge. Rename one")
        return self

    def max_drop(self, axis: Axis) -> float | None:
        """None for a pass-or-fail axis with no limit of its own, whose limit depends on the number of cases."""
        if axis.max_drop is not None or axis.kind == "checks":
            return axis.max_drop
        return self.gate.max_drop

    @property
    def uses_judge(self) -> bool:
        return bool(self.variety) or any(axis.rubric or axis.traps for axis in self.axes.values())

    @property
    def variety_pass(self) -> Variety | None:
        if self.variety is None and any(axis.rubric for axis in self.axes.values()):
            return Variety()
        return self.variety or None
