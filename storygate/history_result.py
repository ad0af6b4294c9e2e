"""What `storygate history` found: the shape of history.json."""

from typing import Literal

from pydantic import Field

from storygate.result import AxisResult, Notice, Reach, Record, Result, Spend, Verdict


class Entry(Record):
    """A commit that changed the requests."""

    commit: str
    date: str
    subject: str
    axes: dict[str, float] = Field(default_factory=dict)  # means over all cases. Empty when it can't run
    verdict: Verdict | None = None  # the gate's, against the scored commit before it. The first has none
    changes: list[AxisResult] = Field(default_factory=list)  # the rows behind that verdict
    reach: Reach | None = None
    errors: list[str] = Field(default_factory=list)  # why it can't run, or has the verdict `error`


class Drift(Record):
    axis: str
    drop: float


class History(Record):
    format: Literal[1] = 1
    name: str | None = None
    config: str  # from the repository's root
    judge: str | None = None
    commits: list[Entry] = Field(default_factory=list)  # oldest first
    drift: list[Drift] = Field(default_factory=list)  # worst first
    overall: list[AxisResult] = Field(default_factory=list)  # the last scored commit against the first
    reach: Reach | None = None  # of all the changes between those two
    errors: list[str] = Field(default_factory=list)  # why it can't say that nothing drifted
    warnings: list[Notice] = Field(default_factory=list)
    spend: Spend = Field(default_factory=Spend)

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.commits if entry.axes]

    @property
    def verdict(self) -> Verdict:
        return "blocked" if self.drift else "error" if self.errors else "passed"

    @property
    def exit_code(self) -> int:
        return Result(verdict=self.verdict, config=self.config).exit_code
