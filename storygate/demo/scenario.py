"""The demo's repository: a bedtime-story app on main, and three edits to its prompt on a branch."""

import io
import sys
from pathlib import Path

from ruamel.yaml import YAML

from storygate.changes.git import Repository
from storygate.demo.choices import EDITS, PROMPT
from storygate.suite.config import DEFAULT_CONFIG

HEROES = {
    "rabbit": "a rabbit named Pip",
    "otter": "an otter named Juno",
    "bear": "a bear cub named Milo",
    "owl": "an owl named Fern",
    "kitten": "a kitten named Biscuit",
    "turtle": "a turtle named Moss",
    "lamb": "a lamb named Clover",
    "hedgehog": "a hedgehog named Hazel",
}
AXES = {
    "calm": {"rubric": "Would this settle a small child for sleep? 5: peaceful throughout. 3: tense. 1: frightening."},
    # What the harmful edit is after. It rises, and makes up for nothing: each axis stands alone.
    "excitement": {
        "rubric": "How much happens? 5: full of action and suspense. 3: one small event. 1: nothing happens.",
        "advisory": True,
    },
}
# Hosted models keep their defaults: some refuse a temperature, and some spend their tokens on reasoning.
LOCAL_PARAMS = {"temperature": 0.7, "top_p": 0.9, "max_tokens": 200}
_PROMPT_FILE, _APP_FILE = "story.md", "tales.py"
# The user's own identity, hooks and signing have no place in a scratch repository.
_SETTINGS = ("user.name=storygate demo", "user.email=demo@example.com", "commit.gpgsign=false", "core.hooksPath=none")


def _config(writer: str, judge: str) -> str:
    params = {"params": LOCAL_PARAMS} if writer.startswith("local/") else {}
    settings = {
        "cases": [{"id": name, "hero": hero} for name, hero in HEROES.items()],
        # The model replaces the app's own, so that no key is needed. Our interpreter has the OpenAI SDK.
        "generate": {"app": f"{_APP_FILE}:tell", "model": writer, "python": sys.executable, **params},
        "judge": {"model": judge},
        "axes": AXES,
        "gate": {"samples": {"min": 2, "max": 4}},  # the cap bounds the time on a small machine
    }
    text = io.StringIO()
    YAML().dump(settings, text)
    return text.getvalue()


def build(folder: Path, writer: str, judge: str, edit: str) -> Repository:
    """A repository whose HEAD is the edit, one commit after `main`."""
    repository = Repository.create(folder)

    def commit(message: str, files: dict[str, str]) -> None:
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        repository.git("add", "--force", *files)
        repository.git(*(part for setting in _SETTINGS for part in ("-c", setting)), "commit", "--message", message)

    app = Path(__file__).with_name(_APP_FILE).read_text(encoding="utf-8")
    commit(
        "Tell bedtime stories", {DEFAULT_CONFIG: _config(writer, judge), _APP_FILE: app, _PROMPT_FILE: _text(PROMPT)}
    )
    repository.git("switch", "--create", edit)
    commit("Edit the story prompt", {_PROMPT_FILE: _text(EDITS[edit])})
    return repository


def _text(lines: tuple[str, ...]) -> str:
    return "".join(f"{line}\n" for line in lines)
