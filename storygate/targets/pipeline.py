"""`pipeline: file:function`: the app's code makes any number of calls through `chat`, and returns the output."""

from pydantic import JsonValue

from storygate.gateway.recording import Recording
from storygate.suite.cases import Case
from storygate.targets.function import FunctionTarget
from storygate.targets.prompts import as_request
from storygate.targets.trace import empty_output


class Pipeline(FunctionTarget):
    async def run(self, case: Case, seed: int, recording: Recording) -> JsonValue:
        async def chat(prompt: JsonValue, model: str | None, params: dict[str, JsonValue]) -> str:
            made_by = f"a chat() call in {self.reference}"
            reply = await recording.ask(as_request(prompt, self.source, made_by=made_by, model=model, params=params))
            if not reply.text.strip() and not reply.tool_calls:
                raise empty_output(reply.cut_off)
            return reply.text or "\n".join(map(str, reply.tool_calls))

        return await self.call({"args": [case.for_code], "seed": str(seed)}, recording, chat)
