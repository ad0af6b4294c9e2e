"""A run that is ready to sample: whose ruler, which variants, and what changed between them."""

from collections.abc import Mapping
from dataclasses import dataclass

from storygate.decide.policy import Limit, Policy
from storygate.engine.change import Change
from storygate.engine.options import Options
from storygate.engine.suites import Suites
from storygate.engine.survey import Survey
from storygate.gateway.gateway import Gateway
from storygate.graders.panel import Panel
from storygate.result import Side, SideName
from storygate.suite.config import Axis, Config
from storygate.suite.preset import variety_max_drop
from storygate.suite.ruler import Ruler


@dataclass(frozen=True, kw_only=True)
class Comparison:
    options: Options
    suites: Suites
    ruler: Ruler
    ruler_sha: str
    ruler_edited: bool
    panel: Panel  # the ruler's axes
    proposed_panel: Panel  # head's, as they will be once merged
    compares: bool  # False when one commit is measured alone
    surveys: Mapping[SideName, Survey]  # with none for base when there is no baseline
    change: Change
    gateway: Gateway

    @property
    def config(self) -> Config:
        return self.suites.ruling.config

    @property
    def has_baseline(self) -> bool:
        return "base" in self.surveys

    @property
    def cases(self) -> list[str]:
        """Those that can block."""
        return [pairing.case.id for pairing in self.ruler.gated]

    @property
    def needs_a_run(self) -> bool:
        has_news = bool(self.ruler.newly_taught) or any(pairing.ungated for pairing in self.ruler.pairings)
        return self.change.is_found or self.options.force or self.ruler_edited or has_news

    def policy(self, samples: int | None = None) -> Policy:
        """`samples` fixes the count for each case."""
        cases, unreached = self.cases, self.change.unreached
        least, most = (samples, samples) if samples else self.config.gate.samples.bounds(len(cases))
        return Policy(
            limits={name: limit_of(axis, self.config) for name, axis in self.ruler.axes.items() if not axis.advisory},
            cases=[case for case in cases if case not in unreached],
            unreached=[case for case in cases if case in unreached],
            surely_reached=self.change.reached,
            least=least,
            most=most,
            base="base" if self.has_baseline else None,
            fills_baseline=not self.compares,
            variety_max_drop=self._variety_max_drop() if self.has_baseline and len(cases) > 1 else None,
        )

    def _variety_max_drop(self) -> float | None:
        config = self.config
        if config.variety is None and config.variety_pass:
            return variety_max_drop(config.preset)
        return config.variety.max_drop if config.variety else None


def limit_of(axis: Axis, config: Config) -> Limit:
    return Limit(config.max_drop(axis), pass_fail=axis.kind == "checks", floor=axis.floor)


def identify(side: Side, survey: Survey, cases: list[str]) -> None:
    """Fill in what says which prompts a side has."""
    side.prompt_sha, side.source_sha = survey.prompt_sha(cases), survey.source_sha(cases)
    side.model = survey.variant.source.settings.model or (survey.writer.model if survey.writer else None)
