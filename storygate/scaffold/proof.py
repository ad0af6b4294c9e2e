"""Runs a choice with no key, and sees whether a gate on it would guard anything."""

import asyncio
import contextlib
import posixpath
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from storygate.errors import NotStored, StorygateError
from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.messages import Request
from storygate.gateway.placeholders import PLACEHOLDER as PLACEHOLDER_REPLY
from storygate.gateway.store import Store
from storygate.scaffold.project import Project
from storygate.suite.cases import make_cases
from storygate.suite.config import Generate, Limits
from storygate.suite.placeholders import PLACEHOLDER
from storygate.suite.values import leaves
from storygate.targets.kinds import make_target
from storygate.targets.target import Source
from storygate.targets.transcript import conversation
from storygate.targets.variant import Outcome, Variant

_LABEL = "head"
_PHRASE = 3  # words in a row that a request and a file must share


class Unfit(StorygateError):
    """This choice can't be the gate. The message goes after its name."""


@dataclass(frozen=True, kw_only=True)
class Proof:
    requests: list[Request]  # in order, without embeddings
    phrases: set[tuple[str, ...]]  # of the requests, that the repository's files hold too
    wording: int  # their length in characters
    first_wording: int  # the same, of the first request that holds the case
    prompt_file: str | None  # the file that most of them come from
    output: str  # for the placeholder replies
    stopped: str | None  # why the app gave up on the placeholder replies, if it did

    @property
    def returns_reply(self) -> bool:
        return PLACEHOLDER_REPLY.lower().rstrip(".") in self.output.lower()


@contextlib.asynccontextmanager
async def empty_gateway(limits: Limits) -> AsyncIterator[Gateway]:
    """Its store is in memory, so init neither reads the user's samples nor adds to them."""
    gateway = Gateway(Caller(limits), lambda: Store(None))
    try:
        yield gateway
    finally:
        await gateway.close()


def prove(project: Project, generate: dict[str, Any], case: dict[str, Any]) -> Proof:
    """`case` is a placeholder, whose text has to show in a request."""
    try:
        [outcome], opened = asyncio.run(_probe(project, generate, [case]))
    except StorygateError as error:
        raise Unfit(_plain(error, generate)) from None
    requests = _requests(outcome)
    failure = _plain(outcome.failure, generate) if outcome.failure else None
    if not requests:
        raise Unfit(failure or "made no model call for a placeholder case.")
    if failure and failure.startswith("returned "):
        raise Unfit(failure)
    with_the_case = [request for request in requests if PLACEHOLDER.search(conversation(request))]
    if not with_the_case:
        raise Unfit("makes a request that doesn't hold the case's text, so every case would be the same.")
    if any(re.search(r"/(None|)$", request.model.model) for request in requests):
        raise Unfit("makes a request that names no model. If a variable holds the name, pass it with --env.")

    paths = sorted(posixpath.relpath(path, project.folder or ".") for path in opened)
    phrases = _phrases(requests)
    found = {path: _found_in(project.read(path), phrases) for path in paths}
    wording = set().union(*found.values())
    return Proof(
        requests=requests,
        phrases=wording,
        wording=_characters(wording),
        first_wording=_characters(wording & _phrases(with_the_case[:1])),
        prompt_file=max(found, key=lambda path: len(found[path])) if wording else None,
        output=outcome.trace.text,
        stopped=None if isinstance(outcome.failure, NotStored) else failure,
    )


def cases_that_run(project: Project, generate: dict[str, Any], cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those that get as far as a request."""
    outcomes, _ = asyncio.run(_probe(project, generate, cases))
    return [case for case, outcome in zip(cases, outcomes, strict=True) if _requests(outcome)]


async def _probe(
    project: Project, generate: dict[str, Any], records: list[dict[str, Any]]
) -> tuple[list[Outcome], set[str]]:
    """Each case's outcome, and the files that the app opened."""
    cases = make_cases("The cases", [(record["id"], record) for record in records])
    settings = Generate.model_validate(generate)
    source = Source(label=_LABEL, snapshot=project.snapshot, folder=project.folder, settings=settings)
    async with empty_gateway(Limits()) as gateway:
        try:
            variant = Variant(target=make_target(source), cases={case.id: case for case in cases})
            outcomes = [await variant.probe(case, 0, gateway=gateway) for case in cases]
            return outcomes, variant.target.opened_files()
        finally:
            await source.close()


def _requests(outcome: Outcome) -> list[Request]:
    return [exchange.request for exchange in outcome.trace.exchanges if not exchange.request.is_embedding]


def _plain(error: Exception, generate: dict[str, Any]) -> str:
    """Without the side and the function, which every message of the runtime starts with."""
    message, name = str(error).removeprefix(f"At {_LABEL}, "), f"{generate.get('app') or generate['prompt']} "
    return message.removeprefix(name) if message.startswith(name) else f"failed: {message}"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text).lower())


def _phrases(requests: list[Request]) -> set[tuple[str, ...]]:
    """The runs of words in the messages and the tools' descriptions, but for the case's text and the replies."""
    phrases: set[tuple[str, ...]] = set()
    for request in requests:
        values = leaves([request.messages, request.model.params])
        texts = [str(value) for path, value in values if re.search(r"(^|\.)(content|text|description)$", path)]
        for line in PLACEHOLDER.sub("\n", "\n".join(texts).replace(PLACEHOLDER_REPLY, "\n")).splitlines():
            words = _words(line)
            phrases.update(_runs(words, min(_PHRASE, len(words))))
    return phrases


def _found_in(text: str, phrases: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    words = _words(text)
    return {run for length in range(1, _PHRASE + 1) for run in _runs(words, length) if run in phrases}


def _characters(phrases: set[tuple[str, ...]]) -> int:
    """Full phrases overlap, so each adds only its first word."""
    return sum(len(phrase[0] if len(phrase) == _PHRASE else "".join(phrase)) for phrase in phrases)


def _runs(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)] if length else []
