"""Traces for graders to read, made without running anything."""

from storygate.gateway.messages import Exchange, Reply, Request, ToolCall
from storygate.suite.config import Model
from storygate.targets.trace import Trace


def trace(output, *calls):
    """Each call is a tool's name and its arguments."""
    request = Request(model=Model(model="openai/writer"), messages=[{"role": "user", "content": "Begin."}])
    reply = Reply(output, version="writer", tool_calls=[ToolCall(name, arguments) for name, arguments in calls])
    return Trace(exchanges=[Exchange("key", request, reply)], output=output)
