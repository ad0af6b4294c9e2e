"""A few lines that turn a case into a prompt, for app code that doesn't take a case as it is."""

import json
import posixpath
from pathlib import Path, PurePosixPath

from storygate.scaffold.candidate import Candidate

_PURPOSE = "Builds the app's own prompt from a case. Keep it in step with how the app calls it."
_AS_OBJECT = """

def as_object(fields):
    return json.loads(json.dumps(fields), object_hook=lambda mapping: SimpleNamespace(**mapping))
"""


def adapter(found: Candidate, folder: Path) -> tuple[str, str]:
    """The ending and the text of a file one folder below the config, with a function `build`."""
    if found.kind == "format":
        read = f'(Path(__file__).parents[1] / {json.dumps(found.path)}).read_text(encoding="utf-8")'
        return ".py", _python(["from pathlib import Path"], f"{read}.format(**case)")
    if found.path.endswith(".py"):
        return ".py", _python_call(found, folder)
    source = json.dumps(posixpath.join("..", found.path))
    result = found.call or "({ system: prompt, user: testCase.input })"
    text = f"// {_PURPOSE}\nimport {{ {found.name} as prompt }} from {source};\n\n"
    return ".mjs", f"{text}export const build = (testCase) => {result};\n"


def _python_call(found: Candidate, folder: Path) -> str:
    module = PurePosixPath(found.path).with_suffix("")
    root = module.parent
    while root.name and (folder / root / "__init__.py").exists():
        root = root.parent
    if root == module.parent and all(part.isidentifier() for part in root.parts):
        root = PurePosixPath("src" if root.parts[:1] == ("src",) else "")
    standard, own = [], f"from {'.'.join(module.relative_to(root).parts).removesuffix('.__init__')} import {found.name}"
    if root.name:
        standard += ["import sys", "from pathlib import Path"]
        own = f"sys.path.insert(0, str(Path(__file__).parents[1] / {json.dumps(str(root))}))\n{own}"
    if found.call and "as_object(" in found.call:
        standard = ["import json", *standard, "from types import SimpleNamespace"]
        own += f"\n{_AS_OBJECT}"
    plain = f"{found.name}.format(**case)" if found.uses else f'{{"system": {found.name}, "user": case["input"]}}'
    return _python([*standard, "", own], found.call or plain)


def _python(top: list[str], result: str) -> str:
    kind = "async def" if result.startswith("await ") else "def"
    return f'"""{_PURPOSE}"""\n\n' + "\n".join(top).strip() + f"\n\n\n{kind} build(case):\n    return {result}\n"
