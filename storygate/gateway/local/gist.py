"""The words of an opening that say what happens in it. Whole openings would be grouped by their heroes."""

import math
import re
from collections import Counter
from pathlib import Path

_SMALL_WORDS = """
a about after all also an and any are as at be because been before but by can could did do for from had has have he her
him his how i if in into is it its just me more my no not of on one or our out over she so some than that the their them
then there these they this to too up us very was we were what when where which while who will with would you your
"""
_SKIPPED = frozenset(_SMALL_WORDS.split())
_INTRODUCTION = re.compile(r"\b(\w+ ){1,2}(named|called) (?=[A-Z])")  # "little rabbit named" before "Pip"
_HEROES = """
rabbit bear cat dog mouse girl boy dragon bird fish horse pig wolf lion monkey princess robot turtle sheep owl
"""
# Words that stories use whatever they are about, as listed by benchmarks/stock_words.py.
_STOCK_WORDS = frozenset(Path(__file__).with_name("stock_words.txt").read_text(encoding="utf-8").split())
_STEM_LETTERS = 5  # "jealous" and "jealousy" are one word

# What any story might say. Likeness in these respects doesn't count.
STOCK_PHRASES = [
    "Once upon a time, in a land far away, there lived a little one who loved to play with friends. "
    "One day she decided to go on an adventure.",
    "He was so happy and smiled. From that day on they lived happily ever after.",
    "That night she snuggled in her cozy bed and drifted off to sleep, dreaming under the stars.",
    "One sunny morning, he was exploring the forest and felt excited.",
    *(f"There lived a little {hero} who was a curious {hero}." for hero in _HEROES.split()),
]


def gist(opening: str) -> str:
    """Leaves out capitalised words, as they may be names, unless that would leave too little, as of a headline."""
    words = re.findall(r"\w+", _INTRODUCTION.sub("", opening))
    telling = [word for word in words if len(word) > 1 and word.lower() not in _SKIPPED]
    nameless = [word for word in telling if not word.istitle()]
    return " ".join(nameless if 3 * len(nameless) > len(telling) else telling) or opening


def shared_words(one: str, other: str) -> float:
    """From 0 to 1, how far two openings use the same words, stock words aside."""
    ours, theirs = _stems(one), _stems(other)
    if not ours or not theirs:
        return float(gist(one) == gist(other))
    shared = sum(math.sqrt(count * theirs[stem]) for stem, count in ours.items())
    return shared / math.sqrt(ours.total() * theirs.total())


def _stems(opening: str) -> Counter[str]:
    return Counter(word[:_STEM_LETTERS] for word in gist(opening).lower().split() if word not in _STOCK_WORDS)
