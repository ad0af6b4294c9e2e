"""Work on token sequences that needs no model."""

import re
from collections.abc import Iterable


def shared_start(sequences: list[list[int]]) -> list[int]:
    shortest = min(sequences, key=len)
    for place, token in enumerate(shortest):
        if any(sequence[place] != token for sequence in sequences):
            return shortest[:place]
    return shortest


def fork(spellings: list[list[int]]) -> tuple[list[int], list[int]] | None:
    """The tokens that all spellings start with, and each one's next. None when that token can't tell them apart."""
    lead = shared_start(spellings)
    branches = [spelling[len(lead)] for spelling in spellings if len(spelling) > len(lead)]
    return (lead, branches) if len(set(branches)) == len(spellings) else None


def defused(text: str, control_tokens: Iterable[str]) -> str:
    """Text in which a control token, such as the end of a turn, reads as its letters alone."""
    pattern = "|".join(re.escape(token) for token in control_tokens if len(token.strip()) > 1)
    return re.sub(pattern, lambda found: " ".join(found[0]), text) if pattern else text
