"""Tells by its name whether a call asks a model, or acts on the world."""

import re
from collections.abc import Collection

from storygate.scaffold.calls.outline import Call, Function, Module

# The providers' own SDKs. A client is often made in another file, so the name alone decides.
_SDK_CALL = re.compile(
    r"(?<!threads)\.(completions|responses|messages|ChatCompletion)(\.with_\w+)?\.(a?create\w*|parse|stream)$"
    r"|\.(createChatCompletion|generate_content\w*|generateContent\w*|chat\.complete\w*)$"
)
# Frameworks' names are common words, so each counts only near an import of its package.
_FRAMEWORK_CALLS = {
    r"litellm": r"a?(completion|responses)",
    r"ai|@ai-sdk/.*": r"(experimental_)?(generate|stream)(Text|Object)",
    r"(langchain|langgraph|@langchain)[\w/-]*": r"a?(invoke|stream|batch|predict|run)|astream_events|streamEvents",
    r"agents|@openai/agents|pydantic_ai[\w/]*|agno[\w/]*|smolagents": r"a?run(_sync|_stream|_streamed)?",
    r"google[\w/]*|@google/gen[\w-]+": r"send_message\w*|sendMessage\w*",
    r"llama_index[\w/]*|llamaindex": r"a?(query|chat|complete)",
    r"@mastra/.*": r"generate|stream",
    r"crewai": r"kickoff\w*",
    r"instructor": r"create",
    r"ollama|cohere": r"chat|generate",
}
_ROUTE = r"/chat/completions|/v1/(?:messages|responses)|[gG]enerateContent"
_HTTP_CALL = re.compile(r"post|fetch|request|urlopen")
_EFFECT = re.compile(
    r"(subprocess|child_process|execa|smtplib|shelljs|pyautogui|webbrowser)\b.*"
    r"|os\.(system|popen|remove|unlink|rmdir|kill|exec\w+)|shutil\.(rmtree|move)|input|exec|eval"
    r"|.*\.(unlink|unlinkSync|rmSync|sendmail|sendMail|send_mail|emails\.send|chat_postMessage|postMessage)"
    r"|.*\.(listen|launch|serve_forever|mainloop|run_polling)|uvicorn\.run"
    r"|fs(\.promises)?\.rm|(requests|httpx|axios)\.(post|put|patch|delete)"
)


def is_model_call(call: Call, function: Function, module: Module, *, packages: Collection[str]) -> bool:
    """`packages` are those that the file imports, itself or through the app's other files."""
    if _SDK_CALL.search(call.name):
        return "twilio" not in module.text or ".messages." not in call.name
    if _HTTP_CALL.fullmatch(call.last) and _names_a_route(function, module):
        return True
    imported = module.imports.get(call.root)
    if "." not in call.name:
        if imported is None:
            return False
        return _is_framework_call(imported.name or "", [imported.module])
    if imported and imported.name is None:  # `asyncio.run` is not `agent.run`
        return _is_framework_call(call.last, [imported.module])
    return call.name not in (f"self.{call.last}", f"this.{call.last}") and _is_framework_call(call.last, packages)


def has_effect(call: Call, module: Module) -> bool:
    """Whether it starts a program or a server, deletes, sends something or waits for a person."""
    name = call.name
    if imported := module.imports.get(call.root):
        parts = [imported.module.removeprefix("node:"), None if imported.name == "default" else imported.name]
        name = ".".join(filter(None, parts)).replace("/", ".") + name.removeprefix(call.root)
    return bool(_EFFECT.fullmatch(name))


def _is_framework_call(name: str, packages: Collection[str]) -> bool:
    return any(
        re.fullmatch(calls, name) and any(re.fullmatch(framework, package) for package in packages)
        for framework, calls in _FRAMEWORK_CALLS.items()
    )


def _names_a_route(function: Function, module: Module) -> bool:
    """In its own text, or through a constant of its file."""
    lines = (line for line in module.text.split("\n") if re.search(_ROUTE, line))
    constants = {name for line in lines for name in re.findall(r"\w+", line.partition("=")[0])[-1:]}
    return bool(re.search(_ROUTE, function.text)) or not constants.isdisjoint(re.findall(r"\w+", function.text))
