"""What blame found, in plain text."""

from storygate.plain_text import count, listed
from storygate.report.figures import figures
from storygate.result import Blame, Edit, Result

PATCH_FILE = "fix.patch"
_MOST_PLACES = 4
_SENTENCE_ENDS = tuple(".!?…。！？؟")


def cause(result: Result) -> str:
    """Empty when nobody looked for one."""
    blame = result.blame
    if blame is None:
        return ""
    if not blame.confirmed:
        among = f" among the change's {count(blame.searched, 'edit')}" if blame.searched > 1 else ""
        return f"No single cause was found for the fall in {blame.axis}{among}. {blame.note}".strip()
    alone = " It is the change's only edit." if blame.searched == 1 else ""
    return f"Cause: {_without(blame.edits)}, {_recovery(result, blame)}{_kept_gains(result, blame)}.{alone}"


def cause_with_edits(result: Result) -> list[str]:
    """As lines of plain text."""
    return list(filter(None, [cause(result), *edits_as_diff(guilty_edits(result)).split("\n")]))


def guilty_edits(result: Result) -> list[Edit]:
    return result.blame.edits if result.blame and result.blame.confirmed else []


def edits_as_diff(edits: list[Edit]) -> str:
    lines = []
    for edit in edits:
        if len(edits) > 1:
            lines.append(f"@@ {_place(edit)} @@")
        lines += [f"-{line}" for line in edit.removed.splitlines()]
        lines += [f"+{line}" for line in edit.added.splitlines()]
    return "\n".join(lines)


def _place(edit: Edit) -> str:
    return f"{edit.file} line {edit.line}"


def _without(edits: list[Edit]) -> str:
    if len(edits) != 1:
        places = list(dict.fromkeys(map(_place, edits)))
        return f"without these {len(edits)} edits in {listed(places, _MOST_PLACES)}"
    [edit] = edits
    is_sentence = (edit.added.strip() or edit.removed.strip()).endswith(_SENTENCE_ENDS)
    if not edit.added.strip():
        return f"with this {'sentence' if is_sentence else 'text'} put back in {_place(edit)}"
    return f"without this {'sentence' if is_sentence else 'edit'} in {_place(edit)}"


def _recovery(result: Result, blame: Blame) -> str:
    fallen = next((axis for axis in result.axes if axis.name == blame.axis), None)
    restored = next((axis for axis in blame.without if axis.name == blame.axis), None)
    if fallen and fallen.kind == "cut_off":
        return "head's outputs are no longer cut off far more than base's"
    if fallen and fallen.floor_cases and not fallen.over_limit:
        return f"{blame.axis} no longer trips its floor"
    return f"{blame.axis} is back at {figures(restored).head}" if restored else f"{blame.axis} passes again"


def _kept_gains(result: Result, blame: Blame) -> str:
    """A rise within its margin may be luck, so it is not promised."""
    rose = {axis.name for axis in result.axes if (axis.delta or 0) > 0}
    kept = [axis.name for axis in blame.without if axis.name in rose and (axis.delta or 0) > (axis.margin or 0)]
    if not kept:
        return ""
    return f", and the change keeps its {'gains' if kept[1:] else 'gain'} in {listed(kept, 5)}"
