"""The text of the config and the cases. Whatever a user or a model wrote goes through the YAML writer."""

import io
import re
from importlib import resources
from typing import Any

from ruamel.yaml import YAML

from storygate.plain_text import one_line
from storygate.scaffold.choice import Choice
from storygate.scaffold.draft import Draft
from storygate.scaffold.shape import placeholder_cases
from storygate.suite.placeholders import ADVICE


def config_text(choice: Choice, *, cases_path: str, judge: str, draft: Draft | None) -> str:
    if draft:
        axes = {name: {"rubric": _not_a_template(rubric)} for name, rubric in draft.rubrics.items()}
        axes_text = f"{_written_by(draft)} Each axis scores 1 to 5 and blocks by itself.\n{as_yaml({'axes': axes})}"
    else:
        axes_text = shipped("starter-axes.yml")
    sections = [
        "# Paths are relative to this file. A pull request is graded with its base commit's cases, axes and judge.\n"
        + as_yaml({"cases": cases_path}),
        as_yaml({"generate": choice.generate}),
        "# Best from another family than the app's model: models favour their own kind's writing.\n"
        + as_yaml({"judge": {"model": judge}}),
        axes_text,
        "gate:\n  max_drop: 0.3 # blocks when an axis's mean falls by more\n",
    ]
    return "\n".join(sections)


def cases_text(choice: Choice, draft: Draft | None) -> str:
    if draft:
        return f"{_written_by(draft)} Add real inputs as you get them.\n{as_yaml(draft.cases)}"
    return f"# Placeholders. {ADVICE}\n{as_yaml(placeholder_cases(choice.shape))}"


def as_yaml(value: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 1_000_000  # a folded line doesn't always read back the same
    yaml.representer.ignore_aliases = lambda data: True
    yaml.representer.add_representer(str, _text_node)
    text = io.StringIO()
    yaml.dump(value, text)
    return text.getvalue()


def shipped(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


def _text_node(representer: Any, text: str) -> Any:
    """Only double quotes can hold every character."""
    return representer.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


def _written_by(draft: Draft) -> str:
    return f"# Model-written, by {one_line(draft.model)} from the app's prompt. Read and correct them."


def _not_a_template(text: str) -> str:
    """A rubric is a template over the case, so each brace that would open a tag is written as a literal."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text) if re.search(r"\{[{%]", text) else text
