"""What the Python apps share. Each of their functions is one way to use an SDK."""

from pydantic import BaseModel

SYSTEM = "You answer for a shop."
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
PHOTO = f"data:image/png;base64,{PIXEL}"
ORDER_SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


class Answer(BaseModel):
    reply: str


def look_up(order: str) -> str:
    """Find an order."""
    return f"state-of{order}"


def any_of(functions):
    """One entry to all of a module's functions, so that its SDK is imported once."""
    return lambda way, question: functions[way](question)
