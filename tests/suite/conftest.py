import pytest

from storygate.changes.git import Repository
from storygate.suite.load import load_suite
from storygate.suite.templates import Templates
from tests.project import suite


class Files:
    """Commits a suite, and reads it back."""

    def __init__(self, project, repository):
        self.project, self.repository = project, repository

    def load(self, files, config="storygate.yml", **settings):
        self.project.commit({config: suite(**settings)} | files)
        return load_suite(self.repository.snapshot("HEAD"), config)

    def prompts(self, name, text, cases, files=None, **generate):
        """Each case's prompt, from the template `name`."""
        generate |= {"model": "openai/writer", "prompt": name}
        loaded = self.load({name: text} | (files or {}), cases=cases, generate=generate)
        templates = Templates(loaded.snapshot, loaded.folder, loaded.config.generate)
        return [templates.prompt(case, 0) for case in loaded.cases]


@pytest.fixture
def files(project):
    with Repository(project.path) as repository:
        yield Files(project, repository)
