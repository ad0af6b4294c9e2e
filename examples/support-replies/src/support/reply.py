from pathlib import Path

from .rules import MOST_WORDS

POLICY = Path(__file__).with_name("policy.txt").read_text()


def build_prompt(ticket):
    system = f"You answer customers of an outdoor shop, in at most {MOST_WORDS} words.\n\n{POLICY}"
    return {"system": system, "user": ticket["message"]}
