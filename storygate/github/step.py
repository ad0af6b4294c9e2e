"""One run of the action: what it was given, where it reports, and the checkout that it works in."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from storygate.changes.clone import Clone, authentication
from storygate.changes.git import GitError, Repository
from storygate.decide.waivers import waived_axes
from storygate.engine.gate import describe
from storygate.engine.options import Options
from storygate.github.inputs import Inputs
from storygate.github.job import Job
from storygate.github.reports import Reports
from storygate.github.state import State
from storygate.result import Result


@dataclass(frozen=True)
class Step:
    job: Job
    inputs: Inputs
    reports: Reports

    @contextlib.contextmanager
    def checkout(self) -> Iterator[Clone]:
        # actions/checkout can put the repository in a folder of the workspace.
        config = Path(self.inputs.configs[0]).resolve()
        folder = Path.cwd() if Path(".git").exists() else next(path for path in config.parents if path.is_dir())
        try:
            repository = Repository(folder)
        except GitError as error:
            raise GitError(f"{error}\nPut an actions/checkout step before this one.") from None
        with repository:
            yield Clone(repository, authentication(self.job.server, self.job.token) if self.job.token else {})

    def options(self, *, rerun: bool = False, states: Sequence[State] = (), earlier: Result | None = None) -> Options:
        """`states` are the suite's, from comments. `earlier` is a result of this same job, to go on from."""
        waivers = [waiver for state in states for waiver in state.waivers]
        options = Options(
            shard=self.inputs.shard,
            waived=partial(waived_axes, waivers),
            format_1_hashes=any(state.has_format_1_hashes for state in states),
        )
        if earlier:
            return replace(options, carried=earlier.tallies)
        return replace(options, fresh=self.inputs.fresh, rerun=rerun, stores=self.inputs.stores)

    def skip(self, because: str) -> None:
        result = Result(verdict="skipped", config=self.inputs.configs[0], skipped_because=because)
        self.reports.add(result, self.job.links())


def failed(error: BaseException, config: str, name: str | None = None) -> Result:
    """The result of a run that ended in this way."""
    cancelled = isinstance(error, KeyboardInterrupt)
    message = "The run was cancelled before its verdict. Run it again." if cancelled else describe(error)
    return Result(verdict="error", name=name, config=config, errors=[message])
