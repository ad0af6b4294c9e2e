"""Prices and dates from the catalogue that comes with litellm. It is read as a file, which spares the long import."""

import functools
import importlib.util
import json
import re
from pathlib import Path
from typing import Any

from storygate.errors import StorygateError
from storygate.gateway import names
from storygate.gateway.loading import install_litellm
from storygate.gateway.messages import Facts, Reply
from storygate.suite.config import Price

Entry = dict[str, Any]
FREE = Price(input=0, output=0)
_FILE_NAME = "model_prices_and_context_window_backup.json"
_LONG_PROMPT_RATE = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
# From 4.6 on, Claude's plain names are fixed versions. The catalogue has dated ones that Anthropic doesn't serve.
_FIXED_WITHOUT_A_DATE = re.compile(r"claude-[a-z]+-(4[-.][6-9]|[5-9])\b")


@functools.cache
def _entries() -> dict[str, Entry]:
    install_litellm().result()
    package = importlib.util.find_spec("litellm")
    if package is None or package.origin is None:
        raise StorygateError("litellm is not installed. Install storygate again, with its dependencies.")
    entries: dict[str, Entry] = json.loads(Path(package.origin).with_name(_FILE_NAME).read_bytes())
    return entries


def _listed_name(name: str) -> str:
    """The catalogue has some models under their host's prefix, and some without."""
    return name if name in _entries() else name.partition("/")[2] or name


def _entry(name: str) -> Entry:
    entry = _entries().get(_listed_name(name), {})
    return _entries().get(entry.get("alias_of", ""), entry)


def _rates(name: str, input_tokens: int) -> Entry | None:
    """The dollars for each kind of token, which some models raise when the prompt is long."""
    entry = _entry(name)
    rates = dict(entry)
    for tier in entry.get("tiered_pricing", []):
        if input_tokens >= tier.get("range", [0])[0]:
            rates |= tier
    steps = sorted((int(found[2]) * 1000, found[1]) for key in entry if (found := _LONG_PROMPT_RATE.fullmatch(key)))
    for tokens, suffix in steps:
        if input_tokens > tokens:
            rates |= {key.removesuffix(suffix): rate for key, rate in entry.items() if key.endswith(suffix)}
    return rates if {"input_cost_per_token", "output_cost_per_token"} <= rates.keys() else None


@functools.cache
def facts(name: str) -> Facts:
    if names.provider(name) in ("ollama", "ollama_chat"):
        return Facts(FREE)
    rates = _rates(name, 0)
    price = None
    if rates:
        price = Price(input=rates["input_cost_per_token"] * 1e6, output=rates["output_cost_per_token"] * 1e6)
    return Facts(price, _entry(name).get("deprecation_date"), _dated_name(name))


def _dated_name(name: str) -> str | None:
    if names.provider(name) == "azure" or _FIXED_WITHOUT_A_DATE.search(name):  # Azure's names are the user's own
        return None
    listed = _listed_name(name)
    return max((other for other in _entries() if names.is_alias_of(listed, other)), default=None)


def cost(name: str, reply: Reply) -> float | None:
    rates = _rates(name, reply.input_tokens)
    if rates is None:
        return None
    plain: float = rates["input_cost_per_token"]
    return float(
        plain * max(0, reply.input_tokens - reply.cached_tokens - reply.cache_write_tokens)
        + rates.get("cache_read_input_token_cost", plain) * reply.cached_tokens
        + rates.get("cache_creation_input_token_cost", plain) * reply.cache_write_tokens
        + rates["output_cost_per_token"] * reply.output_tokens
    )
