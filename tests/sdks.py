"""The model SDKs that scripts/test installs, lent to a scratch project as if they were its own."""

from pathlib import Path

from tests.project import KEY

TESTS = Path(__file__).resolve().parent
APPS = TESTS / "apps"
PYTHON = TESTS / ".venv/bin/python"


def lend_sdks(project):
    assert (TESTS / ".venv/installed").exists(), "The SDKs are not installed. Run scripts/install-sdks."
    for name in (".venv", "node_modules"):
        (project.path / name).symlink_to(TESTS / name)
    project.env |= {"GOOGLE_GEMINI_BASE_URL": project.provider.url, "GEMINI_API_KEY": KEY}
    return project.write({".gitignore": ".venv\nnode_modules\n"})
