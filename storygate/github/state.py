"""What a comment carries, unseen, to the next run: jobs share nothing else."""

import base64
import re
import zlib
from collections.abc import Iterator
from urllib.parse import quote

from pydantic import Field

from storygate.decide.waivers import has_hash, hashes, same_prompts, shorten_error
from storygate.github import release_0_1
from storygate.github.api import Pull
from storygate.github.job import Run
from storygate.report.summary import summary_part
from storygate.result import Record, Result, Tallies, Waiver

MARKER_PREFIX = "<!-- storygate:"
COMMENT_LIMIT = 65_000  # under GitHub's 65,536, with room for the lines that join the parts
STATE_LIMIT = 40_000
_UNPACKED_LIMIT = 8_000_000
_STATE = re.compile(r"<!-- storygate-state:1 ([A-Za-z0-9+/=]+) -->")


class State(Record):
    revision: int = 2  # release 0.1 wrote none
    result: Result  # slim
    head: str
    base_branch: str | None = None
    run: Run  # the one that measured
    since: float  # when the comment first showed all that blocks now, for these prompts at this head
    dispatched: bool = False
    failed_run: int | None = None  # the pull request's own job, while it is red
    members: list[str] = Field(default_factory=list)  # of the combined status that this suite is part of
    waivers: list[Waiver] = Field(default_factory=list)  # in force, even if an error kept them from applying
    tallies: Tallies | None = None

    def is_about(self, pull: Pull) -> bool:
        """Whether it judged the pull request as it is now."""
        return self.head == pull.head and self.base_branch in (None, pull.base_branch)

    @property
    def has_format_1_hashes(self) -> bool:
        return any(prompts and prompts.format_1_sha for prompts in (self.result.head, *self.waivers))

    def waivers_for(self, result: Result, head: str) -> list[Waiver]:
        """The waivers that a new result inherits. One given when no prompt could be rendered holds for its commit."""
        prompts_unknown = result.verdict in ("error", "waived") and not (result.head and result.head.prompt_sha)
        todays_hashes = hashes(result.head) | {"format_1_sha": None}
        kept = []
        for waiver in self.waivers:
            if not has_hash(waiver):
                if head == self.head:
                    kept.append(waiver.model_copy(update=todays_hashes))
            elif not same_prompts(waiver, result.head):
                if prompts_unknown:
                    kept.append(waiver)
            elif waiver.format_1_sha:
                errors = release_0_1.reworded_errors(waiver, shown=self.result, new=result)
                kept.append(waiver.model_copy(update=todays_hashes | {"errors": errors}))
            else:
                kept.append(waiver)
        return kept


def marker(context: str) -> str:
    # Like a status's name, it ignores case. Two hyphens may end an HTML comment.
    return f"{MARKER_PREFIX}suite {quote(context.lower()).replace('--', '-%2d')} -->"


def slim(result: Result) -> Result:
    # With today's hashes in the comment, no later run need work out the old ones.
    base, head = (side and side.model_copy(update={"format_1_sha": None}) for side in (result.base, result.head))
    return summary_part(result).model_copy(update={"tallies": None, "base": base, "head": head})


def _ever_smaller(state: State) -> Iterator[State]:
    yield state
    brief = {
        "errors": [shorten_error(error, 500) for error in state.result.errors[:20]],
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
        state = State.model_validate_json(zlib.decompressobj().decompress(base64.b64decode(found[1]), _UNPACKED_LIMIT))
    except (ValueError, zlib.error):
        return None
    if "revision" not in state.model_fields_set:
        state.waivers = [release_0_1.migrated_waiver(waiver, state.result) for waiver in state.waivers]
        state.result = release_0_1.migrated_result(state.result)
    return state


def visible(body: str) -> str:
    """A comment without its marker and its state."""
    text = body.partition("\n")[2].rstrip()
    rest, _, last = text.rpartition("\n")
    return (rest if _STATE.fullmatch(last) else text).strip()
