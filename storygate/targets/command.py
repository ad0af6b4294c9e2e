"""`command: line`: any program. It reads the case as JSON, and prints the output."""

import os
import time

from storygate.errors import NotStored
from storygate.gateway.messages import Reply
from storygate.gateway.recording import Probe, Recording
from storygate.hashing import digest
from storygate.redaction import redact
from storygate.suite.cases import Case
from storygate.targets.target import Source, Target


class Command(Target):
    """One that calls no model through the recorder leaves no replies to store, so its output is stored instead."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._uses_recorder = False

    async def run(self, case: Case, seed: int, recording: Recording) -> str:
        if isinstance(recording, Probe):
            return await self._run(case, seed, recording)
        key = self._output_key(case)
        async with recording.gateway.turn(key, recording.number):
            return await self._output(key, case, seed, recording)

    async def _output(self, key: str, case: Case, seed: int, recording: Recording) -> str:
        gateway = recording.gateway
        if recording.mode != "live" and (stored := gateway.stored(key, recording.number)):
            return stored.text
        if recording.mode == "stored" and not self._uses_recorder:
            raise NotStored  # running it would buy a sample
        if not self._uses_recorder:
            await gateway.caller.ready()  # a missing judge is found before the command spends anything
        started = time.monotonic()
        output = await self._run(case, seed, recording)
        if recording.has_asked or recording.mode == "live" or not output.strip():
            return output
        reply = Reply(redact(output), version="", seconds=time.monotonic() - started)
        return gateway.store.put(key, recording.number, "command", reply).text

    async def reset(self) -> None:
        if self._uses_recorder:
            await self.source.code.undo_writes()

    async def _run(self, case: Case, seed: int, recording: Recording) -> str:
        recorder, line = self.source.recorder, str(self.source.settings.command)
        with recorder.admit(recording) as ticket:
            env = recorder.environment(ticket, with_listed_keys=not isinstance(recording, Probe))
            try:
                return await self.source.code.command(line, case.for_code, seed, env, recording.waits)
            finally:
                self._uses_recorder |= recording.has_asked

    def _output_key(self, case: Case) -> str:
        """What the command read can't be known, so any other file or variable makes it another output."""
        source, settings = self.source, self.source.settings
        variables = {name: os.environ.get(name) for name in settings.env}
        return digest(
            source.snapshot.tree_hash, source.folder, settings.model_dump(mode="json"), variables, case.id, case.fields
        )
