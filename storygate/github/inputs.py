"""The action's inputs. The runner passes each as text, and an unset one as empty text."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from storygate.engine.options import parse_shard
from storygate.errors import StorygateError
from storygate.suite.config import DEFAULT_CONFIG


def text_input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def config_list(text: str) -> list[str]:
    return [entry for part in re.split(r"[,\n]", text) if (entry := part.strip())] or [DEFAULT_CONFIG]


def is_pattern(entry: str) -> bool:
    return "*" in entry


def _switch(name: str, default: bool) -> bool:
    value = text_input(name).lower()
    if value not in ("", "true", "false"):
        raise StorygateError(f"The input `{name}` is {value!r}. Give true or false.")
    return value == "true" if value else default


def _pull_number() -> int | None:
    if not (value := text_input("pr")):
        return None
    if not re.fullmatch(r"#?[1-9][0-9]{0,9}", value):
        raise StorygateError(f"The input `pr` is {value!r}. Give the pull request's number, such as 12.")
    return int(value.removeprefix("#"))


@dataclass(frozen=True)
class Inputs:
    configs: list[str]  # paths and patterns
    pr: int | None
    sha: str
    fresh: bool
    comment: bool
    history: bool
    shard: tuple[int, int] | None
    stores: Path | None

    @classmethod
    def read(cls) -> Self:
        stores = text_input("stores")
        return cls(
            configs=config_list(text_input("config")),
            pr=_pull_number(),
            sha=text_input("sha").lower(),
            fresh=_switch("fresh", False),
            comment=_switch("comment", True),
            history=_switch("history", False),
            shard=parse_shard(text_input("shard")),
            # When every shard was skipped, there is no folder.
            stores=Path(stores).resolve() if stores and Path(stores).is_dir() else None,
        )
