"""Gives a case's values to a `command` in environment variables, so that the shell never reads one as code."""

import re

from storygate.errors import StorygateError

_LONGEST_VALUE = 100_000  # in bytes; Linux takes no variable much longer
_MARK = r"\x00[0-9a-f]*\x00"
_QUOTED_OR_MARK = re.compile(rf"""\\[^\x00]|'[^']*'|"(?:\\.|[^"\\])*"|{_MARK}""", re.DOTALL)
_WORD_WITH_A_VALUE = r"[^\s;&|]*\x00"
_COMMAND_START = r"(?:^|[;&|(`]|(?<!\\)\n|\b(?:then|else|do|exec|env|xargs)\s)\s*"
_INTERPRETER = r"(?<![\w.-])(?:(?:ba|da|z)?sh|python[\d.]*|node|tsx|perl|ruby|awk|sed)"
_OPTIONS = r"\s+(?:-\S+\s+)*"
_PLACES_THAT_RUN_A_VALUE = [
    rf"{_COMMAND_START}(?!\w+=){_WORD_WITH_A_VALUE}",  # the program
    rf"{_INTERPRETER}{_OPTIONS}(?:-\w*[cep]|--eval)\s+{_WORD_WITH_A_VALUE}",  # code for one
    rf"{_INTERPRETER}{_OPTIONS}[\"']?\x00",  # its script, where the value could be an option that holds code
    rf"\x00.*\|\s*{_INTERPRETER}\s*(?:$|[;&|])",  # its input, when it has no script
    rf"{_COMMAND_START}eval\s[^;&|]*\x00",
    r"(?:<<|\(\().*\x00",  # a here-document, or arithmetic
]


def marked(value: str) -> str:
    """What stands in the line for a value, until `as_variables` takes it out."""
    return f"\0{value.encode(errors='replace').hex()}\0"


def as_variables(line: str) -> tuple[str, dict[str, str]]:
    """The line with a quoted variable in place of each marked value, and those variables."""
    variables: dict[str, str] = {}

    def replace(found: re.Match[str]) -> str:
        if "\0" not in found[0]:
            return found[0]
        if not re.fullmatch(rf"""["']?{_MARK}["']?""", found[0]):  # longer quoted text is often another program's code
            raise _unsafe()
        value = bytes.fromhex(found[0].strip("\"'\0"))
        if b"\0" in value or len(value) > _LONGEST_VALUE:
            raise StorygateError(f"A command can't take a value of over {_LONGEST_VALUE:,} bytes, or one with a NUL.")
        name = f"STORYGATE_VALUE_{len(variables) + 1}"
        variables[name] = value.decode()
        return f'"${{{name}}}"'

    outline = re.sub(_MARK, "\0", line)
    if any(re.search(place, outline, re.DOTALL) for place in _PLACES_THAT_RUN_A_VALUE):
        raise _unsafe()
    return _QUOTED_OR_MARK.sub(replace, line), variables


def _unsafe() -> StorygateError:
    return StorygateError(
        "A case's value could run as code at that place in the command. Give it as an argument of its own, "
        "as in `python check.py {{ expected }}`."
    )
