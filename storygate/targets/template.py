"""`prompt: file`: a template over the case's fields."""

from storygate.errors import StorygateError
from storygate.gateway.recording import Recording
from storygate.suite.cases import Case
from storygate.suite.templates import Templates
from storygate.targets.prompts import as_request
from storygate.targets.target import Source, Target


class Template(Target):
    ends_in_its_request = True
    can_tell_the_time = False

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._templates = Templates(source.snapshot, source.folder, source.settings)

    async def run(self, case: Case, seed: int, recording: Recording) -> str:
        try:
            prompt = self._templates.prompt(case, seed)
        except StorygateError as error:
            raise StorygateError(f"At {self.source.label}, {error}") from None
        request = as_request(prompt, self.source, made_by=f"for case `{case.id}`, {self.source.settings.prompt}")
        return (await recording.ask_last(request)).text

    def may_draw_at_random(self) -> bool:
        return self._templates.may_draw_at_random

    def opened_files(self) -> set[str]:
        return self._templates.files
