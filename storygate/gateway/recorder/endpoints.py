"""Where the recorder may forward to, and the variables that send an app's SDKs to the recorder."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from storygate.gateway.credentials import is_set
from storygate.suite.config import Generate

DUMMY_KEY = "sk-storygate-dummy-key"
# These libraries would otherwise send traces or fetch price lists, with the dummy key or none.
_NO_SIDE_TRAFFIC = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    **dict.fromkeys(
        ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"), "false"
    ),
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    provider: str  # as litellm's catalogue names it
    address: str
    address_variables: tuple[str, ...]
    key_variables: tuple[str, ...] = ()  # the first one that is set holds the key; with none, no key is needed
    version: str = ""  # which some SDKs leave out of the path, expecting the address to have it

    @property
    def name(self) -> str:
        return self.address_variables[0]

    def key_variable(self, *, app_has_a_key: bool) -> str | None:
        """The variable whose key the recorder adds. When none is set, an app's own key serves."""
        set_here = list(filter(is_set, self.key_variables))
        return next(iter(set_here or (() if app_has_a_key else self.key_variables)), None)

    def local_address(self, prefix: str) -> str:
        """It ends in /v1 when the real one does, since apps and SDKs build on that."""
        return f"{prefix}/{self.name}{'/v1' if self.address.endswith('/v1') else ''}"

    def url(self, path: str) -> str:
        """Where a request goes that came to this path under the endpoint's name."""
        path = path.replace("/v1/v1/", "/v1/")
        root = self.address.removesuffix("/v1")
        if self.version and not path.startswith("/v1") and not root.endswith(self.version):
            path = self.version + path
        return root + path


_PROVIDERS = (
    Endpoint(
        provider="openai",
        address="https://api.openai.com/v1",
        address_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        key_variables=("OPENAI_API_KEY",),
    ),
    Endpoint(
        provider="anthropic",
        address="https://api.anthropic.com",
        address_variables=("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"),
        key_variables=("ANTHROPIC_API_KEY",),
        version="/v1",
    ),
    Endpoint(
        provider="gemini",
        address="https://generativelanguage.googleapis.com",
        address_variables=("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"),
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
        version="/v1beta",
    ),
)


def endpoints_of(settings: Generate) -> dict[str, Endpoint]:
    """The three providers, at the addresses that storygate's own environment names, and the config's own."""
    endpoints = {}
    for provider in _PROVIDERS:
        named = (os.environ.get(variable, "").strip() for variable in provider.address_variables)
        endpoints[provider.name] = replace(provider, address=next(filter(None, named), provider.address).rstrip("/"))
    for variable, given in settings.endpoints.items():
        own = Endpoint(provider=variable.partition("_")[0].lower(), address="", address_variables=(variable,))
        usual = next((provider for provider in _PROVIDERS if variable in provider.address_variables), own)
        keys = (given.api_key_env,) if given.api_key_env else ()
        endpoints[usual.name] = replace(usual, address=given.api_base.rstrip("/"), key_variables=keys)
    return endpoints


def key_variables(endpoints: Mapping[str, Endpoint]) -> set[str]:
    return {name for endpoint in (*_PROVIDERS, *endpoints.values()) for name in endpoint.key_variables}


def variables(endpoints: Mapping[str, Endpoint], prefix: str) -> dict[str, str]:
    """What an app's environment needs, for its model calls to reach the recorder at `prefix`."""
    addresses = {
        name: endpoint.local_address(prefix) for endpoint in endpoints.values() for name in endpoint.address_variables
    }
    unproxied = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    return {
        **_NO_SIDE_TRAFFIC,
        **addresses,
        **dict.fromkeys(sorted(key_variables(endpoints)), DUMMY_KEY),
        "NO_PROXY": unproxied,
        "no_proxy": unproxied,
    }
