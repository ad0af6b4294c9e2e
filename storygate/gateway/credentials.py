"""What the environment offers a model to sign in with, as far as that can be told without loading litellm."""

import os

from storygate.gateway import names
from storygate.suite.config import Model

# A workload's identity is exchanged for a token, when all of these are set and the provider's key is not.
_KEYLESS = {
    "openai": ("OPENAI_IDENTITY_PROVIDER_ID", "OPENAI_SERVICE_ACCOUNT_ID", "OPENAI_IDENTITY_TOKEN_FILE"),
    "anthropic": ("ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_ORGANIZATION_ID"),
}
_AZURE_KEYS = ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY")
_AZURE_PRINCIPALS = (
    ("AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_CLIENT_SECRET"),
    ("AZURE_CLIENT_ID", "AZURE_USERNAME", "AZURE_PASSWORD"),
)
_SURE_OF = ("openai", "anthropic", "gemini", "openrouter")


def is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())


def tidy_environment() -> None:
    """An unset secret arrives as an empty variable, and a pasted one often ends in a newline."""
    for name, value in list(os.environ.items()):
        if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_AD_TOKEN", "_TOKEN_BEDROCK")):
            if value.strip():
                os.environ[name] = value.strip()
            else:
                del os.environ[name]


def _usual_variable(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def plainly_has_key(model: Model) -> bool:
    """False leaves the question to litellm, which knows every provider."""
    provider = names.provider(model.model)
    return provider in _SURE_OF and is_set(model.api_key_env or _usual_variable(provider))


def is_keyless(model: Model, provider: str) -> bool:
    usual = _usual_variable(provider)
    has_identity = provider in _KEYLESS and all(map(is_set, _KEYLESS[provider]))
    return has_identity and model.api_key_env in (None, usual) and not is_set(usual)


def missing_for_azure() -> list[str]:
    """litellm lists all of Azure's variables when it lacks any one, and knows none of the other ways in."""
    has_principal = any(all(map(is_set, variables)) for variables in _AZURE_PRINCIPALS)
    if has_principal or azure_token() or any(map(is_set, _AZURE_KEYS)):
        return []
    return (
        ["AZURE_API_KEY", "AZURE_CLIENT_SECRET", "AZURE_AD_TOKEN"] if is_set("AZURE_CLIENT_ID") else ["AZURE_API_KEY"]
    )


def azure_token() -> str | None:
    """A token, or where to get one. litellm reads the variable, but leaves it out of an asynchronous call."""
    return None if any(map(is_set, _AZURE_KEYS)) else os.environ.get("AZURE_AD_TOKEN")
