"""`generate.args`: an app's arguments, as expressions over the case."""

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.suite.cases import Case
from storygate.suite.expressions import evaluate, fill


def evaluated(args: JsonValue, case: Case) -> JsonValue:
    """Each text in it is an expression or a template, at any depth. So `[{q: question}]` builds an object."""
    if isinstance(args, list):
        return [evaluated(item, case) for item in args]
    if isinstance(args, dict):
        return {name: evaluated(item, case) for name, item in args.items()}
    if not isinstance(args, str):
        return args
    try:
        return fill(args, case) if "{{" in args else evaluate(args, case)
    except StorygateError as error:
        raise StorygateError(
            f"In `generate.args`: {error} Fixed text goes in two pairs of quotes: \"'text'\"."
        ) from None
