"""Ready axes, and how a config's own axes change them."""

from importlib import resources
from typing import Any

from storygate.suite.yaml import parse_yaml

_KINDS = {"rubric", "words", "score", "checks", "traps"}


def _preset(name: object) -> dict[str, Any]:
    for file in (resources.files(__package__) / "presets").iterdir():
        if file.name == f"{name}.yml":
            return dict(parse_yaml(file.name, file.read_text(encoding="utf-8")).value)
    return {}


def critic(name: str | None) -> str:
    """What the preset adds to the judge's instructions."""
    return str(_preset(name).get("critic", "")) if name else ""


def variety_max_drop(name: str | None) -> float | None:
    """The fall of variety that the preset blocks on, when the config says nothing of variety."""
    return _preset(name).get("variety_max_drop") if name else None


def with_preset(settings: dict[str, Any]) -> dict[str, Any]:
    own = settings.get("axes") or {}
    if "preset" not in settings or not isinstance(own, dict):
        return settings
    axes = dict(_preset(settings["preset"]).get("axes", {}))
    for name, axis in own.items():
        if name in axes and (axis is None or axis is False):
            del axes[name]
        elif name in axes and isinstance(axis, dict):
            replaced = _KINDS if _KINDS & axis.keys() else set()
            axes[name] = {key: value for key, value in axes[name].items() if key not in replaced} | axis
        else:
            axes[name] = axis
    return settings | {"axes": axes}
