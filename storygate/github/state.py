"""What a comment carries, unseen, to the next run: jobs share nothing else."""

import base64
import re
import zlib
from collections.abc import Iterator
from urllib.parse import quote

from pydantic import Field

from storygate.github.job import Run
from storygate.result import Record, Result, Tallies, Waiver

MARKER_PREFIX = "<!-- storygate:"
COMMENT_LIMIT = 65_000  # under GitHub's 65,536, with room for the lines that join the parts
STATE_LIMIT = 40_000
_UNPACKED_LIMIT = 8_000_000
_STATE = re.compile(r"<!-- storygate-state:1 ([A-Za-z0-9+/=]+) -->")


class State(Record):
    result: Result  # slim
    head: str
    run: Run  # the one that measured
    since: float  # when the comment first showed these prompts at this head
    dispatched: bool = False
    failed_run: int | None = None  # the pull request's own job, while it is red
    waivers: list[Waiver] = Field(default_factory=list)  # in force, even if an error kept them from applying
    tallies: Tallies | None = None

    def waivers_for(self, result: Result, head: str) -> list[Waiver]:
        """The waivers that a new result inherits. One given when no prompt could be rendered holds for its commit."""
        prompts = prompt_sha(result)
        unknown = prompts is None and result.verdict == "error"
        kept = []
        for waiver in self.waivers:
            if waiver.prompt_sha is None:
                if head == self.head:
                    kept.append(waiver.model_copy(update={"prompt_sha": prompts}))
            elif unknown or waiver.prompt_sha == prompts:
                kept.append(waiver)
        return kept


def prompt_sha(result: Result) -> str | None:
    return result.head.prompt_sha if result.head else None


def marker(context: str) -> str:
    # Like a status's name, it ignores case. Two hyphens may end an HTML comment.
    return f"{MARKER_PREFIX}suite {quote(context.lower()).replace('--', '-%2d')} -->"


def slim(result: Result) -> Result:
    axes = [axis.model_copy(update={"cases": {}}) for axis in result.axes]
    bulk: dict[str, object] = {
        "outputs": [],
        "cases": [],
        "failures": [],
        "variety": None,
        "prompt_diff": "",
        "tallies": None,
    }
    return result.model_copy(update=bulk | {"axes": axes})


def _ever_smaller(state: State) -> Iterator[State]:
    yield state
    brief = {
        "errors": [error[:500] for error in state.result.errors[:3]],
        "warnings": [note.model_copy(update={"message": note.message[:500]}) for note in state.result.warnings[:10]],
        "waiting": state.result.waiting[:10],
        "axes": [
            axis.model_copy(update={"floor_cases": axis.floor_cases[:10], "new_findings": axis.new_findings[:10]})
            for axis in state.result.axes
        ],
    }
    state = state.model_copy(update={"result": state.result.model_copy(update=brief)})
    yield state
    yield state.model_copy(update={"tallies": None})


def pack(state: State) -> str:
    """The comment's last line: as much of the state as fits, or else nothing."""
    for candidate in _ever_smaller(state):
        data = candidate.model_dump_json().encode()
        line = f"<!-- storygate-state:1 {base64.b64encode(zlib.compress(data, 9)).decode()} -->"
        if len(line) <= STATE_LIMIT and len(data) <= _UNPACKED_LIMIT:
            return line
    return ""


def unpack(body: str) -> State | None:
    """None for a state that is missing, damaged or of another version. Quoted text is never the last line."""
    if not (found := _STATE.fullmatch(body.rstrip().rpartition("\n")[2])):
        return None
    try:
        return State.model_validate_json(zlib.decompressobj().decompress(base64.b64decode(found[1]), _UNPACKED_LIMIT))
    except (ValueError, zlib.error):
        return None


def visible(body: str) -> str:
    """A comment without its marker and its state."""
    text = body.partition("\n")[2].rstrip()
    rest, _, last = text.rpartition("\n")
    return (rest if _STATE.fullmatch(last) else text).strip()
