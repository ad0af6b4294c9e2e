"""The model SDKs that scripts/test installs, lent to a scratch project as if they were its own."""

from pathlib import Path

from tests.project import KEY

TESTS = Path(__file__).resolve().parent
APPS = TESTS / "apps"
PYTHON = TESTS / ".venv/bin/python"


def link_sdks(folder):
    assert (TESTS / ".venv/installed").exists(), "The SDKs are not installed. Run scripts/install-sdks."
    for name in (".venv", "node_modules"):
        (folder / name).symlink_to(TESTS / name)


def lend_sdks(project):
    link_sdks(project.path)
    project.env |= {"GOOGLE_GEMINI_BASE_URL": project.provider.url, "GEMINI_API_KEY": KEY}
    return project.write({".gitignore": ".venv\nnode_modules\n"})
