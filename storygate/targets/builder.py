"""`prompt: file:function`: the app's code builds the request, and storygate sends it."""

from storygate.gateway.recording import Recording
from storygate.suite.cases import Case
from storygate.targets.function import FunctionTarget
from storygate.targets.prompts import as_request


class Builder(FunctionTarget):
    ends_in_its_request = True

    async def run(self, case: Case, seed: int, recording: Recording) -> str:
        prompt = await self.call({"args": [case.for_code], "seed": str(seed)}, recording)
        request = as_request(prompt, self.source, made_by=f"for case `{case.id}`, {self.reference}")
        return (await recording.ask_last(request)).text
