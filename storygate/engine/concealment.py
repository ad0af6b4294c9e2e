"""Takes secrets out of a result, once grading is over and before anyone reads it."""

from typing import Any

from pydantic import BaseModel

from storygate.redaction import redact_message

# The fields that can quote an app, a model or a provider. Names, ids and hashes tie a result together, and stay.
_FREE_TEXT = {
    *("errors", "message", "skipped_because", "prompt_diff", "reason", "text", "arguments"),
    *("note", "motifs", "openings", "removed", "added", "model", "subject"),
}


def conceal_in(record: BaseModel) -> None:
    for name, value in record:
        if name in _FREE_TEXT or (name == "name" and getattr(record, "kind", None) == "request"):
            setattr(record, name, _concealed(value))
        elif isinstance(value, BaseModel):
            conceal_in(value)
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                if isinstance(item, BaseModel):
                    conceal_in(item)


def _concealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _concealed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_concealed(item) for item in value]
    return redact_message(value) if isinstance(value, str) else value
