import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from storygate.changes.git import Repository
from storygate.changes.trees import export_tree
from storygate.suite.config import Generate
from storygate.targets.runtime.locks import lock_warning


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_an_export_holds_the_snapshot_and_leaves_the_checkout_alone(app):
    (app.path / "link").symlink_to(app.path / "a/tone")
    app.propose({"a/tone": "base", ".gitattributes": "a/* export-ignore"}, {"a/tone": "head"})
    app.project.git("config", "core.splitIndex", "true")
    before = files_of(app.path)
    with Repository(app.path) as repository, ThreadPoolExecutor() as pool:
        [tree] = set(pool.map(export_tree, [repository.snapshot("main")] * 4))
        assert (tree / "a/tone").read_text() == (tree / "link").read_text() == "base"
    assert not tree.exists()
    assert files_of(app.path) == before


def test_a_large_tree_is_removed_after_the_run(app, monkeypatch):
    app.propose({"where.js": "exports.here = () => __dirname;"})
    monkeypatch.setattr("storygate.targets.runtime.tree.MANY_FILES", 1)
    tree = Path(app.call("where.js:here"))
    patience = time.monotonic() + 120
    while tree.exists() and time.monotonic() < patience:  # the run doesn't wait for a large tree to go
        time.sleep(0.01)
    assert not tree.exists()


def test_a_submodule_is_at_each_sides_commit(app):
    git, library = app.project.git, app.path / "library"
    git("init", "--quiet", "library")

    def release(tone):
        (library / "tone.py").write_text(f"TONE = {tone!r}")
        git("add", "tone.py", cwd=library)
        git("commit", "--quiet", "--message=Edit", cwd=library)

    release("base")
    app.propose({"app.py": "from library.tone import TONE\ndef build(): return TONE"})
    release("head")
    app.project.commit({})

    async def work(code):
        return await code.call("app.py:build", [], 1), code.opened_files("grade")

    assert app.run(work, side="base") == ("base", {"app.py", "library/tone.py"})
    assert app.call("app.py:build") == "head"
    (library / ".git").rename(app.path.parent / "moved")
    assert "submodule library" in app.error("app.py:build", side="base")


@pytest.mark.parametrize(
    ("edited", "settings", "warns"),
    [
        ("package-lock.json", {}, True),
        ("api/requirements-dev.txt", {}, True),
        ("api-docs/uv.lock", {}, False),
        ("package-lock.json", {"setup": "npm ci"}, False),
        ("package-lock.json", {"prompt": "prompt.md"}, False),
    ],
)
def test_a_lock_file_that_differs_is_a_warning_while_packages_are_borrowed(app, edited, settings, warns):
    app.propose({edited: "1"}, {edited: "2"})
    generate = Generate(**{"model": "m", "prompt": "src/build.ts:build"} | settings)
    with Repository(app.path) as repository:
        warning = lock_warning(repository.snapshot("main"), repository.snapshot("topic"), "api", generate)
    assert (edited in (warning or "")) == warns
