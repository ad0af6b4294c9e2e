"""The shipped workflows, fitted to one app."""

import re
import textwrap
from collections.abc import Sequence

from storygate.scaffold.files import as_yaml, shipped
from storygate.scaffold.installs import Step
from storygate.suite.config import DEFAULT_CONFIG
from storygate.suite.values import map_leaves

WORKFLOW = ".github/workflows/storygate.yml"
SCHEDULE = ".github/workflows/storygate-schedule.yml"
_CONTAINER, _HOST = "your-org/storygate@v0", "your-org/storygate/host@v0"


def action_for(installs: Sequence[Step]) -> str:
    """Packages that are installed on the runner may hold native code, which the container can't be sure to load."""
    return _HOST if installs else _CONTAINER


def workflow(*, config: str, secrets: Sequence[str], installs: Sequence[Step]) -> str:
    """`config` is its path from the repository's root."""
    text = shipped("workflow.yml")
    if secrets:
        lines = "".join(f"\\g<1>{name}: ${{{{ secrets.{name} }}}}\n" for name in secrets)
        text = re.sub(r"(?m)(?:^( +)\w+_API_KEY: .*\n)+", lines, text)
    if config != DEFAULT_CONFIG:
        text = _inserted(text, {"config": _literal(config)}, before="pr: $")
    if installs:
        # A waiver runs no app code.
        steps = [map_leaves(step, _literal) | {"if": "github.event_name != 'issue_comment'"} for step in installs]
        text = _inserted(text, steps, before=f"- uses: {_CONTAINER}")
    return text.replace(f"- uses: {_CONTAINER}", f"- uses: {action_for(installs)}")


def schedule() -> str:
    """The scheduled workflow. It calls the other, so it needs no config and no keys of its own."""
    return shipped("workflow-schedule.yml")


def _inserted(text: str, value: object, *, before: str) -> str:
    """With the value in front of each line that starts so, and indented as that line is."""
    return re.sub(
        rf"(?m)^( +)(?={re.escape(before)})", lambda line: textwrap.indent(as_yaml(value), line[1]) + line[1], text
    )


def _literal(value: object) -> object:
    """GitHub would work out an expression in a folder's name."""
    return value.replace("${{", "${{ '${{' }}") if isinstance(value, str) else value
