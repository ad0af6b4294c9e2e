"""Chooses a generator like the app's, and a judge from another family."""

import os
import re
from collections import Counter
from dataclasses import dataclass

from storygate.gateway.names import maker
from storygate.scaffold.search import CODE, Search
from storygate.suite.config import Model


@dataclass(frozen=True)
class Provider:
    key: str
    writer: str
    judge: str
    sdk: str  # a pattern for its packages
    names: str  # a pattern for its chat models


_PROVIDERS = {
    "openai": Provider("OPENAI_API_KEY", "gpt-5.4-mini", "gpt-5.4", "openai", "gpt-[0-9]"),
    "anthropic": Provider(
        "ANTHROPIC_API_KEY", "claude-sonnet-4-6", "claude-sonnet-4-6", "anthropic", "claude-[hso0-9]"
    ),
    "gemini": Provider(
        "GEMINI_API_KEY", "gemini-3.5-flash", "gemini-3.5-flash", "google.gen(erative.?)?ai", "gemini-[0-9]"
    ),
}
_NOT_CHAT = re.compile("embed|image|audio|tts|transcribe|realtime")


def choose_models(search: Search, generator: str | None, judge: str | None) -> tuple[str, str]:
    signs = "|".join(f"{one.key}|{one.sdk}|{one.names}[a-z0-9.-]*" for one in _PROVIDERS.values())
    places = [f"*{ending}" for ending in (*CODE, "package.json", ".toml", "requirements*.txt", ".env.example")]
    seen = Counter(search.git("grep", "--untracked", "-ohIE", signs, "--", *places, ":!*node_modules/*").split())

    def models(name: str) -> list[str]:
        words = (word.rstrip(".-") for word, _ in seen.most_common())
        return [word for word in words if re.match(_PROVIDERS[name].names, word) and not _NOT_CHAT.search(word)]

    def evidence(name: str) -> tuple[bool, int, bool]:
        one = _PROVIDERS[name]
        mentions = sum(count for word, count in seen.items() if re.fullmatch(f"{one.key}|{one.sdk}", word))
        return bool(models(name)), mentions, bool(os.environ.get(one.key))

    ranked = sorted(_PROVIDERS, key=evidence, reverse=True)
    if generator is None:
        first = ranked[0]
        generator = f"{first}/{[*models(first), _PROVIDERS[first].writer][0]}"
    judges = (f"{name}/{_PROVIDERS[name].judge}" for name in ranked)
    return generator, judge or next(one for one in judges if maker(Model(model=one)) != maker(Model(model=generator)))


def key_name(model: str) -> str | None:
    """None when it is not one of the providers that init chooses from."""
    known = _PROVIDERS.get(model.partition("/")[0])
    return known.key if known else None
