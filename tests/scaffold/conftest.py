import pytest

from storygate.changes.git import Repository
from storygate.scaffold.project import Project


@pytest.fixture
def scanned(project):
    """Commits files, and gives them as init sees them from a folder."""
    with Repository(project.path) as repository:

        def scan(files, folder=""):
            project.commit(files)
            return Project(repository.working_tree(), folder)

        yield scan
