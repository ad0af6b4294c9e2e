"""Replies that stand in for a model's while storygate finds out what an app would ask. They are never graded."""

import json
from typing import Any

from storygate.gateway.dialects import DIALECTS
from storygate.gateway.messages import Reply, Request, ToolCall

PLACEHOLDER = "A placeholder from storygate."
_DEEPEST = 8


def placeholder(request: Request) -> Reply:
    """It has the shape that the request insists on, so that the app gets as far as it can."""
    dialect = DIALECTS[request.forwarded.dialect if request.forwarded else "chat"]
    try:
        tool, schema = dialect.wanted_shape(request.model.params)
        value = None if schema is None else example(schema, schema)
    except (LookupError, TypeError, AttributeError):  # the provider will tell the app what is wrong with it
        tool, schema, value = None, None, None
    if tool:
        return Reply("", version="placeholder", tool_calls=[ToolCall(tool, value or {}, "call_placeholder")])
    return Reply(PLACEHOLDER if schema is None else json.dumps(value), version="placeholder")


def example(schema: Any, root: Any, depth: int = 0) -> Any:
    """A simple value that fits a JSON Schema."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return None
    if reference := schema.get("$ref"):
        target = root
        for part in reference.split("/")[1:]:
            target = target[part]
        return example(target, root, depth + 1)
    if "const" in schema or schema.get("enum"):
        return schema["const"] if "const" in schema else schema["enum"][0]
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return example(choices[0], root, depth + 1)
    kind = schema.get("type", "object")
    match str(kind[0] if isinstance(kind, list) else kind).lower():
        case "object":
            return {name: example(part, root, depth + 1) for name, part in schema.get("properties", {}).items()}
        case "array":
            item = example(schema.get("items"), root, depth + 1)
            return [] if item is None else [item] * min(max(1, int(schema.get("minItems", 1))), 3)
        case "integer" | "number":
            return schema.get("minimum", min(1, schema.get("maximum", 1)))
        case "boolean":
            return True
        case "string":
            return PLACEHOLDER
        case _:
            return None
