"""Chooses a generator like the app's, and a judge from another family."""

import re
from collections import Counter
from dataclasses import dataclass

from storygate.gateway.credentials import is_set
from storygate.gateway.names import maker, provider
from storygate.scaffold.project import Project
from storygate.suite.config import Model
from storygate.targets.files import CODE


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
        "GEMINI_API_KEY", "gemini-3.5-flash", "gemini-3.5-flash", "google.gen(?:erative.?)?ai", "gemini-[0-9]"
    ),
}
_NOT_CHAT = re.compile("embed|image|audio|tts|transcribe|realtime")
_MANIFESTS = ("package.json", ".toml", "requirements.txt")


def likely_generator(project: Project) -> str:
    """The model that the app's files name most, or else one from the provider that they do."""
    signs = re.compile("|".join(f"{one.key}|{one.sdk}|{one.names}[a-z0-9.-]*" for one in _PROVIDERS.values()))
    texts = (project.read(path) for path in project.paths if path.endswith(CODE + _MANIFESTS))
    seen = Counter(word.rstrip(".-") for text in texts for word in signs.findall(text))

    def models(name: str) -> list[str]:
        words = (word for word, _ in seen.most_common())
        return [word for word in words if re.match(_PROVIDERS[name].names, word) and not _NOT_CHAT.search(word)]

    def evidence(name: str) -> tuple[bool, int, bool]:
        one = _PROVIDERS[name]
        mentions = sum(count for word, count in seen.items() if re.fullmatch(f"{one.key}|{one.sdk}", word))
        return bool(models(name)), mentions, is_set(one.key)

    first = max(_PROVIDERS, key=evidence)
    return f"{first}/{[*models(first), _PROVIDERS[first].writer][0]}"


def choose_judge(writer: str) -> str:
    """One whose key is set comes first, so that there can be a verdict today. Then one from another family."""
    judges = [f"{name}/{one.judge}" for name, one in _PROVIDERS.items()]
    return max(judges, key=lambda judge: (has_key(judge), not same_family(judge, writer)))


def same_family(one: str, other: str) -> bool:
    return maker(Model(model=one)) == maker(Model(model=other))


def key_name(model: str) -> str | None:
    """None when it is not one of the providers that init chooses from."""
    known = _PROVIDERS.get(provider(model))
    return known.key if known else None


def has_key(model: str) -> bool:
    return is_set(key_name(model) or "")
