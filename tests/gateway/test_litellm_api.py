"""Each host's sign-in and replies, through the real litellm. A loopback server plays host and token service."""

import asyncio
import json
import os
import socket
from collections import namedtuple
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from storygate.errors import Outage, Refused, StorygateError
from storygate.gateway import catalogue, litellm_api
from storygate.gateway.caller import Caller
from storygate.gateway.messages import Forwarded, Reply, Request
from storygate.suite.config import Limits, Model
from tests.standins.server import JsonServer, Response

KEY, TOKEN = "made-up-key-0123456789", "sk-ant-oat-made-up-0123456789"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydantic")
MESSAGES = [{"role": "user", "content": "Hello"}]
Seen = namedtuple("Seen", "path headers body")


def completion(ending="stop", model="writer", **usage):
    choice = {"index": 0, "message": {"role": "assistant", "content": "Hi"}, "finish_reason": ending}
    usage |= {"prompt_tokens": 1000, "completion_tokens": 1000, "total_tokens": 2000}
    return {"id": "r", "object": "chat.completion", "created": 0, "model": model, "choices": [choice], "usage": usage}


ROUTES = {
    "/token": {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600},
    "/api/show": {},
    "/chat/completions": completion(),
    "/messages": {
        "id": "r",
        "type": "message",
        "role": "assistant",
        "model": "writer",
        "content": [{"type": "text", "text": "Hi"}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    },
    ":generateContent": {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "Hi"}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    },
    "/converse": {
        "output": {"message": {"role": "assistant", "content": [{"text": "Hi"}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
    },
}


class Host(JsonServer):
    def __init__(self):
        super().__init__()
        self.routes, self.seen = dict(ROUTES), []

    def handle_bytes(self, method, path, headers, sent):
        self.seen.append(Seen(path, headers, sent))
        [answer] = [answer for end, answer in self.routes.items() if urlsplit(path).path.endswith(end)]
        return answer if isinstance(answer, Response) else Response(answer)


@pytest.fixture
def host(monkeypatch, tmp_path):
    """No variable of the developer's is left, and no other address can be looked up or connected to."""
    for name in [name for name in os.environ if not name.startswith(("LITELLM_", "PYTEST_", "TIKTOKEN_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    strays, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def require_the_host(name, port):
        if (name, port) != server.server_address:
            strays.append((name, port))
            raise OSError("This test reaches only its own server")

    def guarded_look_up(name, port, *args, **options):
        require_the_host(name, port)
        return look_up(name, port, *args, **options)

    def guarded_connect(self, address):
        require_the_host(*address[:2])
        return connect(self, address)

    with Host() as server:
        monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
        monkeypatch.setattr(socket.socket, "connect", guarded_connect)
        yield server
    assert not strays


@pytest.fixture
def ask(host, monkeypatch):
    def ask(name, env, forwarded=None, **settings):
        for variable, value in env.items():
            monkeypatch.setenv(variable, str(value))
        model = Model(model=name, **settings)

        async def call():
            caller = Caller(Limits(retry_timeout=0), [] if forwarded else [model])
            try:
                return await caller.call(Request(model=model, messages=MESSAGES, forwarded=forwarded))
            finally:
                await caller.close()

        return asyncio.run(call())

    return ask


@pytest.mark.parametrize("variable", ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"])
def test_azure_needs_only_a_key_and_an_address_and_its_reply_prices_a_deployment(ask, host, variable):
    host.routes["/chat/completions"] = completion(model="gpt-4o-2024-08-06")
    reply = ask("azure/ours", {variable: f"{KEY}\n", "AZURE_API_BASE": host.url})
    assert host.seen[0].path.startswith("/openai/") and host.seen[0].headers["api-key"] == KEY
    assert reply.cost > 0


def test_azure_names_only_what_it_lacks(ask, host):
    with pytest.raises(StorygateError, match="Set AZURE_API_BASE"):
        ask("azure/ours", {"AZURE_API_KEY": KEY})
    with pytest.raises(StorygateError, match="and AZURE_API_KEY is not set"):
        ask("azure/ours", {"AZURE_API_KEY": "", "AZURE_AD_TOKEN": "", "AZURE_API_BASE": host.url})
    assert not host.seen


def test_azure_exchanges_the_workloads_identity(ask, host):
    identity = {"AZURE_CLIENT_ID": "c", "AZURE_TENANT_ID": "t", "AZURE_AD_TOKEN": "oidc/env/JWT", "JWT": "a.b.c"}
    ask("azure/ours", identity | {"AZURE_API_KEY": "", "AZURE_API_BASE": host.url, "AZURE_AUTHORITY_HOST": host.url})
    assert host.seen[-1].headers["authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("secret", ["right", "wrong"])
def test_an_azure_principal_signs_in_or_ends_the_run(ask, host, monkeypatch, secret):
    """Microsoft's library talks to Microsoft alone, so its request for the token is what is replaced."""
    from azure.core.credentials import AccessTokenInfo
    from azure.core.exceptions import ClientAuthenticationError
    from azure.identity import ClientSecretCredential

    def get_token_info(self, *scopes, **options):
        if secret == "wrong":
            raise ClientAuthenticationError("Invalid client secret provided")
        return AccessTokenInfo(TOKEN, 2**32)

    monkeypatch.setattr(ClientSecretCredential, "get_token_info", get_token_info)
    env = {"AZURE_CLIENT_ID": "c", "AZURE_TENANT_ID": "t", "AZURE_CLIENT_SECRET": secret, "AZURE_API_BASE": host.url}
    if secret == "wrong":
        with pytest.raises(StorygateError, match=r"Invalid client secret.*how it signs in"):
            ask("azure/ours", env)
    else:
        ask("azure/ours", env)
        assert host.seen[0].headers["authorization"] == f"Bearer {TOKEN}"


@pytest.fixture
def vertex(host):
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    account = {"type": "service_account", "client_email": "gate@example.com", "private_key": pem.decode()}
    credentials = json.dumps(account | {"token_uri": f"{host.url}/token", "project_id": "p"})
    return {"VERTEXAI_PROJECT": "p", "VERTEXAI_LOCATION": "us-central1", "VERTEXAI_CREDENTIALS": credentials}


def test_vertex_signs_in_as_a_service_account(ask, host, vertex):
    assert ask("vertex_ai/gemini-2.5-pro", vertex, api_base=host.url).text == "Hi"
    assert host.seen[-1].headers["authorization"] == f"Bearer {TOKEN}"


def test_a_refused_sign_in_is_not_waited_out(ask, host, vertex):
    host.routes["/token"] = Response({"error": "invalid_grant", "error_description": "No such account"}, 400)
    with pytest.raises(StorygateError, match=r"No such account.*how it signs in"):
        ask("vertex_ai/gemini-2.5-pro", vertex, api_base=host.url)


def test_bedrock_signs_its_request_and_without_credentials_ends_the_run(ask, host):
    name = "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0"
    with pytest.raises(StorygateError, match="how it signs in"):
        ask(name, {"AWS_REGION": "us-east-1"}, api_base=host.url)
    reply = ask(name, {"AWS_ACCESS_KEY_ID": "MADEUP", "AWS_SECRET_ACCESS_KEY": KEY}, api_base=host.url)
    assert reply.text == "Hi" and reply.cost > 0
    assert host.seen[0].headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=MADEUP/")


@pytest.mark.parametrize("is_the_apps", [False, True])
def test_anthropic_exchanges_the_workloads_identity(ask, host, is_the_apps):
    identity = {
        "ANTHROPIC_API_KEY": "",
        "ANTHROPIC_FEDERATION_RULE_ID": "rule",
        "ANTHROPIC_ORGANIZATION_ID": "organization",
        "ANTHROPIC_IDENTITY_TOKEN": "a.b.c",
        "LITELLM_ANTHROPIC_WIF_ALLOWED_HOSTS": urlsplit(host.url).netloc,
    }
    forwarded = Forwarded(
        dialect="messages", url=f"{host.url}/v1/messages", headers={}, key_header="x-api-key", body=b"{}"
    )
    settings = {"forwarded": forwarded, "api_key_env": "ANTHROPIC_API_KEY"} if is_the_apps else {}
    assert ask("anthropic/writer", identity, api_base=host.url, **settings).text == "Hi"
    exchange, call = host.seen
    assert json.loads(exchange.body)["assertion"] == "a.b.c"
    assert call.headers["authorization"] == f"Bearer {TOKEN}" and "x-api-key" not in call.headers


def test_openais_identity_stands_for_its_key_at_its_own_address(host, monkeypatch):
    """The addresses of that exchange are fixed, so only the check is run."""
    for name in ("OPENAI_IDENTITY_PROVIDER_ID", "OPENAI_SERVICE_ACCOUNT_ID", "OPENAI_IDENTITY_TOKEN_FILE"):
        with pytest.raises(StorygateError, match="OPENAI_API_KEY is not set"):
            litellm_api.api_key(Model(model="openai/gpt-4o"))
        monkeypatch.setenv(name, "given")
    assert litellm_api.api_key(Model(model="openai/gpt-4o")) is None
    assert litellm_api.api_key(Model(model="openai/ours", api_base=host.url)) == "none"


def test_openrouter_tells_the_cost_and_its_moderation_refuses_one_input(ask, host):
    env = {"OPENROUTER_API_KEY": KEY, "OPENROUTER_API_BASE": host.url}
    host.routes["/chat/completions"] = completion(cost=0.25)
    assert ask("openrouter/acme/unlisted", env).cost == 0.25
    error = {"code": 403, "message": "Not allowed", "metadata": {"reasons": ["violence"], "flagged_input": "Hello"}}
    host.routes["/chat/completions"] = Response({"error": error}, 403)
    with pytest.raises(Refused):
        ask("openrouter/acme/unlisted", env)


@pytest.mark.parametrize("prefix", ["ollama", "ollama_chat"])
@pytest.mark.parametrize("ending", ["stop", "length"])
def test_ollama_needs_no_key_and_its_cut_offs_are_seen(ask, host, prefix, ending):
    reply = {"model": "ours", "done": True, "done_reason": ending, "prompt_eval_count": 1, "eval_count": 1}
    host.routes["/api/generate"] = reply | {"response": "Hi"}
    host.routes["/api/chat"] = reply | {"message": {"role": "assistant", "content": "Hi"}}
    reply = ask(f"{prefix}/ours", {"OLLAMA_API_BASE": host.url})
    assert (reply.text, reply.cut_off, reply.cost) == ("Hi", ending == "length", 0)


@pytest.mark.parametrize(
    ("name", "ending"),
    [("deepseek/deepseek-chat", "insufficient_system_resource"), ("openrouter/a/b", "error"), ("openai/ours", "error")],
)
def test_half_an_answer_is_asked_for_again_and_never_graded(ask, host, name, ending):
    host.routes["/chat/completions"] = completion(ending)
    with pytest.raises(Outage, match=ending):
        ask(name, {"OURS": KEY}, api_base=host.url, api_key_env="OURS")


@pytest.mark.parametrize(("period", "told"), [("Minute", "asks to wait 34 seconds"), ("Day", "limit for the day")])
def test_geminis_quota_and_wait_are_read_from_the_body(ask, host, period, told):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}
    details = [{"violations": [violation]}, {"retryDelay": "34s" if period == "Minute" else "0s"}]
    error = {"code": 429, "message": "You exceeded your current quota. " * 30, "details": details}
    host.routes[":generateContent"] = Response({"error": error}, 429)
    with pytest.raises(StorygateError, match=told):
        ask("gemini/gemini-2.5-pro", {"GEMINI_API_KEY": KEY}, api_base=host.url)


def test_anthropics_spend_cap_ends_the_run_at_the_first_answer(ask, host):
    error = {
        "type": "rate_limit_error",
        "message": "No more",
        "details": {"error_code": "enforced_spend_limit_reached"},
    }
    host.routes["/messages"] = Response({"type": "error", "error": error}, 429)
    with pytest.raises(StorygateError, match="its spending limit"):
        ask("anthropic/writer", {"ANTHROPIC_API_KEY": KEY}, api_base=host.url)
    assert len(host.seen) == 1


@pytest.mark.parametrize(
    "name",
    ["openai/gpt-4o", "openai/gpt-5.4", "anthropic/claude-sonnet-4-6", "gemini/gemini-2.5-pro", "dashscope/qwen-flash"],
)
@pytest.mark.parametrize("prompt", [5_000, 300_000])
def test_the_catalogue_read_as_a_file_gives_litellms_own_cost(name, prompt):
    reply = Reply("", version="", input_tokens=prompt, output_tokens=700, cached_tokens=2000)
    reply = replace(reply, cache_write_tokens=1000 if "claude" in name else 0)
    costs = litellm_api.litellm.cost_per_token(
        model=name,
        prompt_tokens=prompt,
        completion_tokens=700,
        cache_read_input_tokens=2000,
        cache_creation_input_tokens=reply.cache_write_tokens,
    )
    assert catalogue.cost(name, reply) == pytest.approx(sum(costs))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("openai/gpt-4o", "gpt-4o-2024-11-20"),
        ("anthropic/claude-haiku-4-5", "claude-haiku-4-5-20251001"),
        ("anthropic/claude-opus-4-6", None),
        ("anthropic/claude-opus-4-7", None),
        ("openai/gpt-4o-2024-11-20", None),
        ("azure/gpt-4o", None),
    ],
)
def test_only_a_dated_name_that_the_provider_serves_is_advised(name, advice):
    assert catalogue.facts(name).pinned == advice
