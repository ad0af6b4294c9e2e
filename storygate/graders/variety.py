"""How varied a set of outputs is: the judge's reading, and the phrases that their openings share."""

import random
import re
from collections import defaultdict

from storygate.graders.judge import DATA_NOTICE, SCORE, Judge, Sitting, fenced, object_schema
from storygate.graders.replies import read_variety
from storygate.result import Phrase, VarietySide

_OPENING_WORDS = 80
_OPENING_CHARACTERS = 600
_SHORTEST_PHRASE = 4
_MOST_PHRASES = 5
_TEXTS = {"type": "array", "items": {"type": "string"}}
_SCHEMA = object_schema(
    {
        "variety_score": SCORE,
        "duplicate_clusters": {"type": "array", "items": dict(_TEXTS)},  # type: ignore[arg-type]
        "repeated_motifs": dict(_TEXTS),  # type: ignore[arg-type]
        "note": {"type": "string"},
    }
)
_INSTRUCTIONS = f"""You read the numbered openings of outputs made for different cases, and say how varied the set is.
{DATA_NOTICE}
Look past names and props to premise, structure and voice. 1: one template throughout. 3: several are alike.
5: each is its own. A cluster lists the labels of openings that are nearly the same.
Reply with this JSON object and nothing else:
{{"variety_score": <1 to 5>, "duplicate_clusters": [[<label>, <label>]], "repeated_motifs": [<a few words>], \
"note": "one sentence"}}"""


def opening(text: str) -> str:
    return " ".join(text.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS])[:_OPENING_CHARACTERS]


async def read_set(judge: Judge, openings: dict[str, str], number: int) -> VarietySide:
    """Both sides are shuffled alike, so a set that they share is read once."""
    order = random.Random(number).sample(list(openings), len(openings))
    shown = "\n\n".join(f"#{label}\n{fenced('OPENING', openings[case])}" for label, case in enumerate(order, 1))
    answer = await judge.ask(
        system=_INSTRUCTIONS,
        user=shown,
        schema=_SCHEMA,
        read=lambda text: read_variety(text, len(order)),
        sitting=Sitting(turn=number),
    )
    return VarietySide(
        score=answer.score,
        clusters=[sorted(order[position] for position in cluster) for cluster in answer.clusters],
        motifs=answer.motifs,
        note=answer.note,
        phrases=shared_phrases(openings),
        openings=openings,
    )


def shared_phrases(openings: dict[str, str]) -> list[Phrase]:
    """The most widely shared runs of words, longest first, each stretch of text named once."""
    holders: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for case, text in openings.items():
        words = re.findall(r"[\u3040-\u30ff\u4e00-\u9fff]|[\w'’]+", text.lower())[: 2 * _OPENING_WORDS]
        for size in range(_SHORTEST_PHRASE, 13):
            for start in range(len(words) - size + 1):
                holders[tuple(words[start : start + size])][case] = None
    shared = [(run, list(cases)) for run, cases in holders.items() if len(cases) > 1]
    phrases: list[Phrase] = []
    told: set[tuple[str, ...]] = set()
    for run, cases in sorted(shared, key=lambda entry: (-len(entry[1]), -len(entry[0]))):
        pieces = {run[start : start + 3] for start in range(len(run) - 2)}
        if not pieces & told and len(phrases) < _MOST_PHRASES:
            told |= pieces
            phrases.append(Phrase(text=" ".join(run), cases=cases))
    return phrases
