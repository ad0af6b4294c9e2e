"""What a run found: the shape of result.json. Deciding and reporting need nothing else."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Verdict = Literal["passed", "blocked", "error", "skipped", "waived"]
Status = Literal["ok", "regressed", "waived", "advisory"]
SideName = Literal["base", "head"]
VARIETY = "variety"  # the name of its row, and of its waivers
SIDES: tuple[SideName, SideName] = ("base", "head")


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Usage(Record):
    """What writing one output took, all its steps together. A cost of None is unknown."""

    input_tokens: float = 0
    output_tokens: float = 0
    cost: float | None = 0
    seconds: float = 0


class Finding(Record):
    """A failed check or a trap that the judge found."""

    kind: Literal["check", "trap"]
    name: str  # the same for every output that fails in this way
    reason: str
    file: str | None = None
    line: int | None = None
    expected: str | None = None  # the value that the check wanted, when it names one


class Grade(Record):
    score: float
    reason: str = ""
    findings: list[Finding] = []


class ToolUse(Record):
    """A tool that the model asked the app to run."""

    name: str
    arguments: JsonValue = None

    def __str__(self) -> str:
        return f"{self.name}({'' if self.arguments is None else json.dumps(self.arguments, ensure_ascii=False)})"


class Step(Record):
    """One entry of a sample's trace. `name` is the model of a request, the role of a message, or a tool's name."""

    kind: Literal["request", "message", "reasoning", "reply", "tool_call", "tool_result"]
    name: str = ""
    text: str = ""


class Output(Record):
    id: str  # names this text in a labels file
    side: SideName
    case: str
    number: int
    text: str
    tool_calls: list[ToolUse] = []
    trace: list[Step] = []
    cut_off: bool = False
    usage: Usage = Field(default_factory=Usage)
    grades: dict[str, Grade] = {}

    @property
    def answer(self) -> str:
        """What it said. A sample that only called tools has those calls as its `text`, and said nothing."""
        return "" if self.text == "\n".join(map(str, self.tool_calls)) else self.text

    def with_tool_calls(self) -> str:
        """All that was graded, for a place that holds one piece of text."""
        return "\n".join(filter(None, [*(f"[tool call] {call}" for call in self.tool_calls), self.answer]))


class Failure(Record):
    """An output that could not be written or scored."""

    side: SideName
    case: str
    reason: str


class Side(Record):
    commit: str
    dirty: bool = False  # uncommitted edits are part of it
    prompt_sha: str | None = None  # None when this side has no generator, or it didn't run
    source_sha: str | None = None  # of the files behind the prompts; it holds still when a prompt tells the time
    format_1_sha: str | None = None  # the prompt_sha that release 0.1 gave, when a run was asked for it
    model: str | None = None
    samples: int = 0
    overall: float | None = None  # the mean of the axes, which decides nothing
    usage: Usage | None = None  # the mean for one output


class Outcomes(Record):
    """How the outputs of one side fared on a checks-and-traps axis."""

    passed: int = 0
    capped: int = 0
    failed: int = 0


class CaseScores(Record):
    base: float | None
    head: float | None


class AxisResult(Record):
    """One row of the table. A `cut_off` row is a tripwire: it scores a whole output 5 and one that was cut off 1."""

    name: str
    kind: Literal["rubric", "words", "score", "checks", "variety", "cut_off"]
    base: float | None
    head: float
    delta: float | None
    margin: float | None = None  # half the width of the delta's 95% interval
    max_drop: float
    status: Status
    settled: bool = True  # False is a close call
    unfinished: bool = False  # another axis's block ended the sampling while this one was in doubt
    over_limit: bool = False  # the mean fell by more than max_drop, by exact arithmetic
    worse: int = 0  # cases
    better: int = 0
    floor: float | None = None
    floor_cases: list[str] = []  # the cases that tripped the floor
    advisory_because: Literal["configured", "added", "newly_taught", "no_baseline"] | None = None
    cases: dict[str, CaseScores] = {}
    outcomes: dict[SideName, Outcomes] = {}
    new_findings: list[str] = []  # names of checks and traps that fail at head and never at base


class Phrase(Record):
    text: str
    cases: list[str]


class VarietySide(Record):
    score: float
    clusters: list[list[str]] = []
    motifs: list[str] = []
    note: str = ""
    phrases: list[Phrase] = []
    openings: dict[str, str] = {}  # by case, for the cases that the judge read


class VarietyResult(Record):
    base: VarietySide | None = None
    head: VarietySide


class CaseResult(Record):
    id: str
    fields: dict[str, JsonValue] = {}
    ungated_because: Literal["added", "newly_taught"] | None = None  # measured at head alone
    reached: bool = True  # False when the change leaves this case's requests as they were. It is then in no mean


class Reach(Record):
    """How many of the gated cases the change reaches."""

    reached: int
    gated: int


class Waiting(Record):
    """An axis or a case that is not graded until the prompt gives its lesson."""

    kind: Literal["axis", "case"]
    name: str
    file: str
    text: str


class Notice(Record):
    """A warning. Its message is plain text, and may quote users or models."""

    kind: str
    message: str


class Waiver(Record):
    axis: str  # or "all"
    by: str
    reason: str
    # Head's hashes in the result that was shown. With none of them, the waiver holds for that commit alone.
    prompt_sha: str | None
    source_sha: str | None = None
    format_1_sha: str | None = None
    # What "all" stood for in that result.
    axes: list[str] = []
    errors: list[str] = []  # ids


class Spend(Record):
    """What this run paid, and what the store spared it. A cost of None is unknown."""

    calls: int = 0
    cost: float | None = 0
    stored_calls: int = 0
    stored_cost: float | None = 0
    waves: int = 0
    seconds: float = 0


class Tallies(Record):
    """The scores so far, in a form small enough to travel in a comment to the next run."""

    key: str  # both prompts and the ruler: tallies under another key are ignored
    created: float
    versions: dict[str, str] = {}
    axes: list[str]
    # For each side and case in order: sample number -> its scores, in the order of `axes`.
    scores: dict[SideName, list[dict[int, list[float]]]]
    variety: dict[SideName, list[float]] = {}
    under_floor: list[tuple[str, str]] = []  # axis and case, at head. Only release 0.1 writes it
    under_floor_samples: list[tuple[SideName, str, int, str]] = []  # side, case, sample number and axis
    cut_off_samples: list[tuple[SideName, str, int]] = []
    failures: dict[SideName, int] = {}
    fresh: bool = False  # earlier samples were discarded to start these


class Edit(Record):
    """A changed sentence, line or setting. `line` counts in head's file."""

    file: str  # from the repository's root
    line: int
    removed: str
    added: str


class Blame(Record):
    """The edits that made an axis fall. Unless it is confirmed, no single cause was found."""

    axis: str
    confirmed: bool
    edits: list[Edit] = []
    searched: int = 0  # how many edits the change has
    without: list[AxisResult] = []  # head without those edits, against base
    patch: str = ""  # reverts those edits alone
    note: str = ""  # why nothing is confirmed


class Result(Record):
    format: Literal[1] = 1
    command: Literal["check", "eval"] = "check"
    verdict: Verdict
    name: str | None = None
    config: str  # from the repository's root
    base: Side | None = None
    head: Side | None = None
    ruler_sha: str | None = None
    judge: str | None = None
    skipped_because: str | None = None
    errors: list[str] = []  # why the gate couldn't measure, or can't pass
    warnings: list[Notice] = []
    axes: list[AxisResult] = []  # worst first
    blame: Blame | None = None
    variety: VarietyResult | None = None
    waiting: list[Waiting] = []
    waivers: list[Waiver] = []
    cases: list[CaseResult] = []
    reach: Reach | None = None  # only in a comment's state, which has no room for `cases`
    outputs: list[Output] = []
    failures: list[Failure] = []
    prompt_diff: str = ""  # unified; of one case's rendered prompt, or else of the prompt files
    spend: Spend = Field(default_factory=Spend)
    tallies: Tallies | None = None
    rivals: list["Result"] = []  # the other generators of a bake-off

    def side(self, name: SideName) -> Side | None:
        return self.base if name == "base" else self.head

    def count_reach(self) -> Reach:
        gated = [case for case in self.cases if not case.ungated_because]
        return self.reach or Reach(reached=sum(case.reached for case in gated), gated=len(gated))

    @property
    def exit_code(self) -> int:
        return {"blocked": 1, "error": 2}.get(self.verdict, 0)
