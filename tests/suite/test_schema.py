import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from storygate.suite.schema import schema_text

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads(schema_text())
MINIMAL = {"cases": "cases.yml", "generate": {"model": "openai/writer", "prompt": "prompt.md"}}


def test_the_committed_schema_is_current():
    Draft202012Validator.check_schema(SCHEMA)
    assert (ROOT / "storygate.schema.json").read_text() == schema_text(), "run scripts/schema"


def test_it_accepts_the_examples():
    configs = [path for path in ROOT.glob("examples/*/storygate.yml") if path.parent.name != "workflows"]
    assert configs
    for config in configs:
        Draft202012Validator(SCHEMA).validate(yaml.safe_load(config.read_text()))


@pytest.mark.parametrize(
    "settings, valid",
    [
        ({"preset": "bedtime-story"}, True),
        ({"preset": "bedtime-story", "axes": {"safety": {"floor": 4}, "engagement": False, "originality": None}}, True),
        ({"axes": {"length": {"words": 100, "bands": {"50%": 3}}}, "gate": {"samples": 3}, "variety": False}, True),
        ({}, False),
        ({"axes": {}}, False),
        ({"axes": {"calm": False}}, False),
        ({"axes": {"calm": {"rubrik": "5 is calm."}}}, False),
        ({"preset": "bedtime-story", "gate": {"samples": {"max": 9999}}}, False),
    ],
)
def test_it_knows_presets_and_shorthands(settings, valid):
    assert Draft202012Validator(SCHEMA).is_valid(MINIMAL | settings) == valid
