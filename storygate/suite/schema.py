"""The JSON Schema of storygate.yml, for editors."""

import json
from typing import Any

from storygate.suite.config import Config


def schema_text() -> str:
    schema = Config.model_json_schema()
    _allow_presets(schema)
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "storygate.yml"}
    # pydantic keeps its own name for a bound that is set around a validator.
    return json.dumps(header | schema | header, indent=2).replace('"le":', '"maximum":') + "\n"


def _allow_presets(schema: dict[str, Any]) -> None:
    """The models see `axes` only after a preset has filled it in."""
    axes = schema["properties"]["axes"]
    [(name, axis)] = axes.pop("patternProperties").items()
    del axes["minProperties"]
    removed = {"enum": [False, None], "description": "Removes this axis of the preset."}
    axes.update(
        type=["object", "null"], propertyNames={"pattern": name}, additionalProperties={"anyOf": [axis, removed]}
    )
    schema["required"].remove("axes")
    schema["if"] = {"required": ["preset"]}
    schema["else"] = {
        "required": ["axes"],
        "properties": {"axes": {"type": "object", "minProperties": 1, "additionalProperties": {"type": "object"}}},
    }


if __name__ == "__main__":
    print(schema_text(), end="")
