"""What a model's name tells, without loading litellm."""

import os
import re

from storygate.errors import StorygateError
from storygate.suite.config import Model

LOCAL = "local/"
_DATE = re.compile(r"[-@]\d{4}-?\d\d(-?\d\d)?$|-[01]\d[0-3]\d$")
# Hosts such as Bedrock, Azure, Vertex and OpenRouter serve many makers, so only the model's own name counts.
_MAKERS = {
    "anthropic": r"claude|anthropic",
    "openai": r"gpt(?!-?(?:j|neo))|chatgpt|o[1-9](?![a-z0-9])|codex|davinci",
    "google": r"gemini|gemma|palm|bison",
    "nvidia": r"nemotron",
    "deepseek": r"deepseek",
    "meta": r"llama|codellama",
    "mistral": r"mistral|mixtral|codestral|ministral|magistral|pixtral|devstral",
    "cohere": r"cohere|command(?:-|$)",
    "amazon": r"nova-|titan",
    "alibaba": r"qwen|qwq",
    "xai": r"grok",
    "microsoft": r"phi-?\d",
    "ibm": r"granite",
    "huggingface": r"smollm",
    "moonshot": r"kimi|moonshot",
    "zhipu": r"glm",
    "ai21": r"jamba",
    "minimax": r"minimax",
}


def provider(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def maker(model: Model) -> str:
    """Who made the model. An unknown one is a family of its own."""
    name = (model.family or model.model).lower().rsplit("/", 1)[-1]
    return next((made for made, marks in _MAKERS.items() if re.search(rf"(?<![a-z])(?:{marks})", name)), name)


def endpoint(model: Model) -> str | None:
    """The address set in the config or the environment. None is the provider's own."""
    host = (provider(model.model) or maker(model)).upper()
    return model.api_base or os.environ.get(f"{host}_BASE_URL") or os.environ.get(f"{host}_API_BASE") or None


def is_alias_of(name: str, dated: str) -> bool:
    """Whether the second is the first with a date added, as gpt-4o-2024-11-20 is to gpt-4o."""
    return name != dated and _DATE.sub("", dated) == name


def reports_cost(model: Model) -> bool:
    """These hosts' replies tell a cost, also for models that the catalogue lacks."""
    return provider(model.model) in ("openrouter", "azure") or "openrouter" in (endpoint(model) or "")


def named_key(model: Model) -> str | None:
    """The key in the variable that `api_key_env` names, if it names one."""
    if not model.api_key_env:
        return None
    if key := os.environ.get(model.api_key_env, "").strip():
        return key
    raise missing_key(model, [model.api_key_env])


def missing_key(model: Model, variables: list[str]) -> StorygateError:
    return StorygateError(
        f"{model.model} needs a key, and {' or '.join(variables)} is not set. "
        "Export it, or on GitHub pass the secret in the step's `env`."
    )


def swapped(model: Model, name: str) -> Model:
    """Another model with the same parameters. The endpoint and key follow only within one provider."""
    if name == model.model:
        return model
    kept = {"params", "api_base", "api_key_env"} if provider(name) == provider(model.model) else {"params"}
    return Model(model=name, **model.model_dump(include=kept))
