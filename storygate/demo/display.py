"""What the demo says before the run, and the comment drawn in a terminal."""

import html
import re
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

from storygate.demo.choices import EDITS, GIGABYTES, PROMPT
from storygate.result import Result

_FOLD_TITLE = re.compile(r"^<details>\n<summary>(.*)</summary>$", re.MULTILINE)
_WIDEST = 120


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    return console


def introduce(writer: str, judge: str, edit: str) -> None:
    console = _console()
    console.print("A scratch repository has a bedtime-story app on the OpenAI SDK. A pull request edits its prompt:\n")
    for before, after in zip(PROMPT, EDITS[edit], strict=True):
        console.print(f"  - {before}", style="red")
        console.print(f"  + {after}", style="green")
    console.print()
    console.print(f"Writer: {writer}\nJudge:  {judge}\n")
    if local := [model for model in dict.fromkeys((writer, judge)) if model.startswith("local/")]:
        console.print("Local models need no key. Unless already on this machine, these come from huggingface.co:")
        for model in local:
            size = f" ({GIGABYTES[model]} GB)" if model in GIGABYTES else ""
            console.print(f"  {model.removeprefix('local/')}{size}")
        console.print("Then the run takes a few minutes on two cores.\n")


def show_comment(comment: str) -> None:
    # rich leaves HTML out, so each fold is shown open, under its title.
    opened = _FOLD_TITLE.sub(lambda found: "### " + html.unescape(re.sub(r"</?\w+>", "", found[1])), comment)
    title = Text("The comment that a reviewer would get")
    _console().print(Panel(Markdown(opened, hyperlinks=False), title=title, padding=(1, 2)))


def show_fix(patch: str, rerun: Result) -> None:
    console = _console()
    console.print("storygate also wrote fix.patch, which reverts that edit alone:\n")
    console.print(patch[patch.index("--- ") :])
    console.print(f"After `git apply fix.patch`, the gate's verdict is: {rerun.verdict}.\n")


def conclude(verdict: str, edit: str, out: Path | None) -> None:
    console = _console()
    [other] = set(EDITS) - {edit}
    console.print(f"The {edit} edit's verdict: {verdict}.", style="bold")
    console.print(f"Every story is in {out / 'report.html'}." if out else "Add --out DIR to keep the full reports.")
    console.print(f"Try the other one with --edit {other}, then run `storygate init` in your own repository.")
