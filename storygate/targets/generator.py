"""One side's way from a case to an output."""

import asyncio
import functools
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import JsonValue

from storygate.changes.git import Snapshot
from storygate.errors import SampleFailed, StorygateError
from storygate.gateway import names
from storygate.gateway.client import Client, Mode, identity
from storygate.gateway.messages import Message, Reply
from storygate.hashing import digest
from storygate.once import Once
from storygate.processes import MAX_OUTPUT_BYTES
from storygate.redaction import redact
from storygate.result import SideName, Usage
from storygate.suite.cases import Case
from storygate.suite.config import Generate, Model, check_params, split_function
from storygate.suite.templates import Templates
from storygate.suite.text import beside
from storygate.targets.files import named_in
from storygate.targets.imports import with_imports
from storygate.targets.prompts import as_messages

if TYPE_CHECKING:
    from storygate.targets.runtime.code import AppCode

# A builder that draws at random is rendered this often for each case, to find an edit to a rare branch.
_RANDOM_RENDERS = 12
_RENDERS_TO_SEE_RANDOMNESS = 100


@dataclass(frozen=True)
class Written:
    text: str
    cut_off: bool
    usage: Usage
    origin: str  # equal on both sides when they made the same requests


def _seed(case: Case, number: int) -> int:
    return int(digest(case.id, number)[:8], 16)


class Generator:
    def __init__(self, side: SideName, snapshot: Snapshot, folder: str, settings: Generate, untrusted: bool) -> None:
        self.side, self.snapshot, self.folder, self.settings = side, snapshot, folder, settings
        self.model = settings.as_model() if settings.command is None else None
        self.prompt_sha: str | None = None
        self.rendered: dict[tuple[str, int], list[Message]] = {}  # by case and sample number
        self.steady = False  # rendering twice gives the same requests, so they can be compared
        self.random = False  # requests differ from sample to sample
        self._untrusted = untrusted
        self._files_sha = ""
        self._written: Once[Written] = Once()
        self._templates = Templates(snapshot, folder, settings) if settings.is_template else None

    @functools.cached_property
    def app(self) -> "AppCode":
        from storygate.targets.runtime.code import AppCode

        return AppCode(self.snapshot, self.folder, self.settings, self.side)

    @property
    def entry(self) -> str | None:
        reference = self.settings.prompt or self.settings.pipeline
        return reference and beside(self.folder, (split_function(reference) or (reference,))[0])

    async def prepare(self, cases: Sequence[Case]) -> set[str]:
        """Load the app's code and render what can be rendered. Gives the project files that this took."""
        if self.settings.command:
            return with_imports(self.snapshot, named_in(self.snapshot, self.folder, self.settings.command))
        if self.settings.pipeline:
            await self.app.load(self.settings.pipeline)
            return with_imports(self.snapshot, await self.app.loaded_files())
        await self._render_all(cases[:1], 0)  # a fault that every case has is then met once
        first = await self._render_all(cases, 0)
        self.steady = first == await asyncio.gather(*(self._render(case, 0) for case in cases))
        for number in range(1, _RANDOM_RENDERS if self.steady else 0):
            if self.random or number == 1 or number * len(cases) < _RENDERS_TO_SEE_RANDOMNESS:
                self.random |= first != await self._render_all(cases, number)
        return self._templates.files if self._templates else await self.app.loaded_files()

    async def try_cases(self, cases: Sequence[Case]) -> None:
        """Render cases that this run doesn't sample, to find their faults."""
        if self.settings.prompt:
            await asyncio.gather(*(self._render(case, 0) for case in cases))

    def seal(self, cases: Sequence[Case], prompt_files: set[str]) -> None:
        """Fix `prompt_sha`, once the prompt files of both sides are known."""
        if self.steady:
            numbers = range(_RANDOM_RENDERS if self.random else 1)
            made_from: object = [self.rendered[case.id, number] for case in cases for number in numbers]
        else:
            blobs = self.snapshot.blobs
            code = self.settings.model_dump(mode="json", exclude={"timeout", "price", "family"}, exclude_defaults=True)
            self._files_sha = digest(code, {path: blobs[path] for path in prompt_files if path in blobs})
            made_from = (self._files_sha, [case.fields for case in cases])
        self.prompt_sha = digest(made_from, self.model and (self.model.model, self.model.params, self.model.api_base))

    async def _render_all(self, cases: Sequence[Case], number: int) -> list[list[Message]]:
        return await asyncio.gather(*(self.messages(case, number) for case in cases))

    async def messages(self, case: Case, number: int) -> list[Message]:
        if (case.id, number) not in self.rendered:
            messages, first = await self._render(case, number), self.rendered.get((case.id, 0))
            self.rendered.setdefault((case.id, number), first if first and messages == first else messages)
        return self.rendered[case.id, number]

    async def _render(self, case: Case, number: int) -> list[Message]:
        source, seed = str(self.settings.prompt), _seed(case, number)
        if self._templates is None:
            prompt = await self.app.call(source, [case.for_code], seed)
        else:
            try:
                prompt = self._templates.prompt(case, seed)
            except StorygateError as error:
                raise StorygateError(f"At {self.side}, {error}") from None
        return as_messages(prompt, f"At {self.side}, for case `{case.id}`, {source}")

    async def write(self, client: Client, case: Case, number: int, mode: Mode) -> Written:
        work = functools.partial(self._write, client, case, number, mode)
        return await (self._written.get((case.id, number), work) if mode == "any" else work())

    async def _write(self, client: Client, case: Case, number: int, mode: Mode) -> Written:
        repeats: Counter[str] = Counter()
        steps: list[tuple[str, Reply]] = []

        async def ask(model: Model, messages: list[Message]) -> str:
            async def buy() -> Reply:
                return _usable(await client.caller.call(model, messages))

            request = digest(identity(model), messages, case.id)
            repeats[request] += 1
            key = digest(request, repeats[request])
            steps.append((key, reply := await client.reply(model, key, number, mode, buy)))
            return reply.text

        async def chat(prompt: JsonValue, name: str | None, params: dict[str, JsonValue]) -> str:
            messages = as_messages(prompt, f"At {self.side}, a chat() call in {self.settings.pipeline}")
            return await ask(self._chat_model(name, params), messages)

        async def run_command() -> Reply:
            started = time.monotonic()
            text = await self.app.command(str(self.settings.command), case.for_code, _seed(case, number))
            return _usable(Reply(redact(text), version="", seconds=time.monotonic() - started))

        if self.model is None:
            key = digest(self._files_sha, self.folder, case.id, case.fields)
            steps.append((key, reply := await client.reply(None, key, number, mode, run_command)))
            text = reply.text
        elif self.settings.pipeline:
            text = _final(await self.app.call(self.settings.pipeline, [case.for_code], _seed(case, number), chat))
        else:
            text = await ask(self.model, await self.messages(case, number))
        replies = [reply for _, reply in steps]
        origin = digest(sorted(key for key, _ in steps), text)
        return Written(text, any(reply.cut_off for reply in replies), _usage(replies), origin)

    def _chat_model(self, name: str | None, params: dict[str, JsonValue]) -> Model:
        usual = self.settings.as_model()
        try:
            check_params(params, self._untrusted)
        except ValueError as error:
            raise StorygateError(f"At {self.side}, a chat() call in {self.settings.pipeline}: {error}.") from None
        model = names.swapped(usual, name or usual.model)
        return model.model_copy(update={"params": (usual.params if model is usual else {}) | params})

    async def forget(self) -> None:
        await self._written.finish()

    async def close(self) -> None:
        await self.forget()
        if "app" in vars(self):
            await self.app.close()


def _usable(reply: Reply) -> Reply:
    if reply.refusal:
        raise SampleFailed(f"the model refused: {redact(reply.refusal)[:300]}")
    if not reply.text.strip():
        spent = " The model reached its token limit first, perhaps by reasoning: raise max_tokens."
        raise SampleFailed(f"the output was empty.{spent if reply.cut_off else ''}")
    if len(reply.text) > MAX_OUTPUT_BYTES:
        raise SampleFailed(f"the output was longer than {MAX_OUTPUT_BYTES:,} characters, the limit")
    return reply


def _final(output: JsonValue) -> str:
    if not isinstance(output, str | None):
        raise StorygateError(f"The pipeline returned a {type(output).__name__}. Return the final output as text.")
    return _usable(Reply(redact(output or ""), version="")).text


def _usage(replies: list[Reply]) -> Usage:
    costs = [reply.cost for reply in replies if reply.cost is not None]
    return Usage(
        input_tokens=sum(reply.input_tokens for reply in replies),
        output_tokens=sum(reply.output_tokens for reply in replies),
        cost=sum(costs) if len(costs) == len(replies) else None,
        seconds=sum(reply.seconds for reply in replies),
    )
