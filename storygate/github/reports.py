"""What a step leaves for people and later steps. It needs no token, so it comes before anything is posted."""

import os
from pathlib import Path

from storygate.engine.options import suite_folder
from storygate.github import runner
from storygate.github.state import COMMENT_LIMIT
from storygate.history_result import History
from storygate.report import history as history_words
from storygate.report.comment import Links, render_comment
from storygate.report.files import write_reports
from storygate.report.history_files import write_history
from storygate.report.terminal import print_result
from storygate.report.verdict import headline
from storygate.result import Result

_MILDEST_FIRST = ("skipped", "passed", "waived", "blocked", "error")
_SUMMARY_LIMIT = 1_000_000  # the runner drops a summary of over 1 MiB whole


class Reports:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._results: list[Result] = []
        self._configs: list[str] = []

    @property
    def budget(self) -> int:
        return min(COMMENT_LIMIT, _SUMMARY_LIMIT // max(1, len(self._configs)))

    @property
    def failing(self) -> bool:
        return any(result.exit_code for result in self._results)

    def expect(self, configs: list[str]) -> None:
        self._configs = configs

    def add(self, result: Result, links: Links, summary: str | None = None) -> None:
        self._results.append(result)
        runner.add_summary(summary or render_comment(result, links, self.budget))
        print_result(result)
        if result.exit_code:
            runner.annotate("error", "\n".join([headline(result), *result.errors]))
        write_reports(result, self._folder(result.config), links)

    def add_history(self, history: History) -> None:
        self._results.append(history_words.overall(history))
        runner.add_summary(history_words.render_summary(history))
        history_words.print_history(history)
        if history.exit_code:
            runner.annotate("error", "\n".join([history_words.headline(history), *history.errors]))
        write_history(history, self._folder(history.config))

    def _folder(self, config: str) -> Path:
        return suite_folder(self._out, config, self._configs) if config in self._configs else self._out

    def close(self) -> int:
        """Set the outputs, and give the exit code."""
        worst = max(self._results, key=lambda result: _MILDEST_FIRST.index(result.verdict))
        runner.set_output("verdict", worst.verdict)
        # A container's own paths mean nothing to later steps.
        inside = self._out.is_relative_to(Path.cwd())
        runner.set_output("report", os.path.relpath(self._out) if inside else str(self._out))
        return worst.exit_code
