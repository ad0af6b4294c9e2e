from pathlib import Path

POLICY = Path(__file__).with_name("policy.txt").read_text()
MOST_WORDS = 120


def build_prompt(ticket):
    system = f"You answer customers of an outdoor shop, in at most {MOST_WORDS} words.\n\n{POLICY}"
    return {"system": system, "user": ticket["message"]}


def brevity(reply, ticket):
    return 5 if len(reply.split()) <= MOST_WORDS else 2
