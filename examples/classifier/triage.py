"""Sends a customer's message to the right team."""

import json

from openai import OpenAI

INSTRUCTIONS = """\
Sort the customer's message for an outdoor shop. Choose one topic:
billing: charges, invoices and payment methods.
shipping: where a parcel is, and its address.
returns: sending something back. A refund for a returned item belongs here.
other: anything else.
Reply with JSON: {"topic": "...", "order": "the order number as written, or null"}"""

client = OpenAI()


def triage(message: str) -> dict[str, str | None]:
    reply = client.chat.completions.create(
        model="gpt-5.4-mini",
        messages=[{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": message}],
        response_format={"type": "json_object"},
    )
    return json.loads(reply.choices[0].message.content or "{}")
