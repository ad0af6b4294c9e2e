"""What every way to generate has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import JsonValue

from storygate.changes.git import Snapshot
from storygate.gateway.recording import Recording
from storygate.suite.cases import Case
from storygate.suite.config import Generate

if TYPE_CHECKING:
    from storygate.gateway.recorder.recorder import Recorder
    from storygate.targets.runtime.code import AppCode


@dataclass(frozen=True, kw_only=True)
class Source:
    """The app as one tree has it. Its files are written out, and its recorder started, only when code has to run."""

    label: str  # for messages, as in "At base"
    snapshot: Snapshot
    folder: str  # of the config
    settings: Generate
    untrusted: bool = False  # a fork's
    model_is_fixed: bool = False  # by --gen-model, whatever model a builder names

    @cached_property
    def code(self) -> "AppCode":
        from storygate.targets.runtime.code import AppCode

        return AppCode(self.snapshot, self.folder, self.settings, self.label)

    @cached_property
    def recorder(self) -> "Recorder":
        from storygate.gateway.recorder.recorder import Recorder

        return Recorder(self.settings, untrusted=self.untrusted)

    async def close(self) -> None:
        if "code" in vars(self):
            await self.code.close()
        if "recorder" in vars(self):
            await self.recorder.close()


class Target(ABC):
    ends_in_its_request = False  # the reply is the output, so no code runs once the request is known
    can_tell_the_time = True

    def __init__(self, source: Source) -> None:
        self.source = source

    @abstractmethod
    async def run(self, case: Case, seed: int, recording: Recording) -> JsonValue:
        """One sample's output. Its model calls go through the recording."""

    def may_draw_at_random(self) -> bool:
        """False when its runs so far show that every sample of a case asks the same."""
        return True

    def opened_files(self) -> set[str]:
        """What its runs have read so far, from the repository's root."""
        return self.source.code.opened_files("generate")

    async def reset(self) -> None:  # noqa: B027
        """Drop whatever app code may remember of the runs so far."""
