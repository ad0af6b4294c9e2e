"""The cases that `init` writes without a key. They show that the app runs, and nothing about its quality."""

import re
from collections.abc import Iterator

from storygate.result import Notice
from storygate.suite.cases import Case
from storygate.suite.values import leaves

ADVICE = "Replace them with real inputs: until then a change can be blocked, but it can't pass."
# Loose, since an app may change the text's case or punctuation on its way to the model.
PLACEHOLDER = re.compile(r"placeholder\W+\d+\W+put\W+real\W+\w+\W+here", re.IGNORECASE)


def placeholder_text(field: str, number: int) -> str:
    return f"PLACEHOLDER {number}: put real {re.sub(r'[^A-Za-z0-9]', '_', field)} here"


def is_placeholder(case: Case) -> bool:
    return any(isinstance(value, str) and PLACEHOLDER.fullmatch(value) for _, value in leaves(case.fields))


def about_placeholders(cases: list[Case]) -> Iterator[Notice]:
    count = sum(map(is_placeholder, cases))
    if count == len(cases):
        message = f"Every case is still a placeholder from `storygate init`. {ADVICE}"
        yield Notice(kind="placeholder_cases", message=message)
    elif count:
        message = (
            f"Placeholders from `storygate init` are still among the cases ({count} of {len(cases)}). Remove them."
        )
        yield Notice(kind="placeholder_cases", message=message)


def why_no_pass(cases: list[Case]) -> Iterator[str]:
    if all(map(is_placeholder, cases)):
        yield (
            "No axis fell, but every case is a placeholder from `storygate init`, so that shows nothing. "
            "Put real inputs in their place, and merge those first: a change is graded on its base's cases."
        )
