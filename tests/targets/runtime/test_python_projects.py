"""However a Python project is laid out or installed, base never loads head's code."""

import json
import venv

import pytest

from storygate.errors import SampleFailed, StorygateError

BUILD = "import vendor\nfrom tales.tone import TONE\ndef build(): return f'{TONE} {vendor.NAME}'\n"
BASE = {
    "evals/build.py": BUILD,
    "evals/late.py": "import tales.added\ndef build(): pass",
    "libs/pyproject.toml": '[project]\nname = "My.Tales"',
    "libs/code/tales/__init__.py": "",
    "libs/code/tales/tone.py": "TONE = 'base'",
}
HEAD = {"libs/code/tales/tone.py": "TONE = 'head'", "libs/code/tales/added.py": ""}
FINDER = """\
import importlib.util, os, sys
{table} = {{"tales": {folder!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in {table} and os.path.exists(file := {table}[name] + "/__init__.py"):
            return importlib.util.spec_from_file_location(name, file)
sys.meta_path.append(Finder)
"""


def make_venv(app, files=None):
    """The app's own environment, with one third-party package and `files` in its site-packages."""
    venv.create(app.path / ".venv", symlinks=True)
    [site] = app.path.glob(".venv/lib/*/site-packages")
    files = {"vendor.py": "NAME = 'vendor'"} | (files or {})
    app.project.write({site / name: text for name, text in files.items()})
    return site


def installed(kind, app):
    source = app.path / "libs/code"
    copy = {f"tales/{file.name}": file.read_text() for file in source.glob("tales/*.py")}
    copy["my_tales-1.dist-info/RECORD"] = "".join(f"{name},,\n" for name in copy)
    origin = json.dumps({"url": (app.path / "libs").as_uri(), "dir_info": {}})
    return {
        "pth": {"tales.pth": str(source)},
        "setuptools finder": {
            "__editable___tales_finder.py": FINDER.format(table="MAPPING", folder=str(source / "tales")),
            "tales.pth": "import __editable___tales_finder",
        },
        "other finder": {
            "redirect.py": FINDER.format(table="places", folder=str(source / "tales")),
            "tales.pth": "import redirect",
        },
        "copy": copy | {"my_tales-1.dist-info/direct_url.json": origin},
        "wheel": copy,
        "PYTHONPATH": {},
    }[kind]


@pytest.mark.parametrize("kind", ["pth", "setuptools finder", "other finder", "copy", "wheel", "PYTHONPATH"])
def test_each_side_runs_its_own_copy_of_an_installed_project(app, monkeypatch, kind):
    make_venv(app.propose(BASE, HEAD), installed(kind, app))
    if kind == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(app.path / "libs/code"))

    async def base(code):
        assert await code.call("evals/build.py:build", [], 1) == "base vendor"
        assert "libs/code/tales/tone.py" in code.opened_files("grade")
        for python in ("python3", ".venv/bin/python", ". .venv/bin/activate; python"):
            line = f"{python} -c 'from evals.build import *; print(build())'"
            assert await code.command(line, None, 1) == "base vendor\n"
        with pytest.raises(StorygateError, match=r"No module named 'tales\.added'"):
            await code.call("evals/late.py:build", [], 1)

    app.run(base, side="base")
    assert app.call("evals/build.py:build") == "head vendor"


@pytest.mark.parametrize("kind", ["pth", "setuptools finder", "other finder", "copy"])
def test_a_package_that_only_head_has_is_missing_at_base(app, kind):
    make_venv(app.propose({"evals/build.py": BUILD}, BASE), installed(kind, app))
    assert "No module named 'tales'" in app.error("evals/build.py:build", side="base")


def test_a_committed_venv_does_not_lead_base_to_the_checkout(app):
    make_venv(app, installed("pth", app))
    app.propose(BASE | {".gitignore": ""}, HEAD)
    assert app.command(".venv/bin/python -c 'from tales.tone import *; print(TONE)'", side="base") == "base\n"


def test_an_installed_script_runs_its_sides_code(app):
    make_venv(app.propose(BASE, HEAD), installed("pth", app))
    script = app.path / ".venv/bin/tell"
    script.write_text(f"#!{script.parent}/python\nfrom tales.tone import TONE\nprint(TONE)")
    script.chmod(0o755)
    assert app.command("tell", side="base") == "base\n"


@pytest.mark.parametrize(
    ("entry", "imports", "others"),
    [
        ("src/tales/deep/build.py", "from ..tone import TONE", ["src/tales/__init__.py", "src/tales/tone.py"]),
        ("src/tales/build.py", "from tales.tone import TONE", ["src/tales/tone.py"]),
        ("src/tales/build.py", "from src.tales.tone import TONE", ["src/__init__.py", "src/tales/tone.py"]),
        ("api/app/build.py", "from app.tone import TONE", ["api/app/__init__.py", "api/app/tone.py"]),
        ("api/app/build.py", "from app.tone import TONE", ["api/pyproject.toml", "api/app/tone.py"]),
        ("api/app/prompts/build.py", "from app.tone import TONE", ["api/app/__init__.py", "api/app/tone.py"]),
        ("evals/build.py", "from tales.tone import TONE", ["src/tales/tone.py"]),
        ("my-prompts/build.py", "from tone import TONE", ["my-prompts/tone.py"]),
        ("email/build.py", "from .tone import TONE", ["email/tone.py"]),
        ("tales/__init__.py", "from .tone import TONE", ["tales/tone.py"]),
        ("random.py", "from tone import TONE", ["tone.py"]),
    ],
)
def test_layouts_import_as_the_app_would(app, entry, imports, others):
    files = {name: "TONE = 'gentle'" if name.endswith("tone.py") else "" for name in others}
    app.propose(files | {entry: f"{imports}\ndef build(): return TONE"})
    assert app.call(f"{entry}:build") == "gentle"


def test_the_apps_own_worker_processes_run(app):
    pool = "import multiprocessing\ndef build(): return multiprocessing.get_context('spawn').Pool(1).apply(abs, [-2])"
    assert app.propose({"app.py": pool}).call("app.py:build") == 2


def test_a_venv_made_on_another_machine_still_lends_its_packages(app):
    make_venv(app.propose({"app.py": "import vendor\ndef build(): return vendor.NAME"}))
    for python in app.path.glob(".venv/bin/python*"):
        python.unlink()
        python.symlink_to("/opt/gone/python")
    assert app.call("app.py:build") == "vendor"
    assert "broken link" in app.error("app.py:build", python=".venv/bin/python")


def test_setup_installs_into_the_sides_environment_and_not_the_users(app):
    site = make_venv(app.propose({"app.py": "import vendor\ndef build(): return vendor.NAME"}))
    setup = """echo "NAME = 'own'" > "$(python -c 'import site; print(site.getsitepackages()[0])')/vendor.py\""""
    assert app.call("app.py:build", setup=setup) == "own"
    assert [file.name for file in site.iterdir()] == ["vendor.py"]
    assert (site / "vendor.py").read_text() == "NAME = 'vendor'"


def test_a_venv_that_setup_makes_is_used_alone(app):
    make_venv(app.propose({}))
    with pytest.raises(SampleFailed, match="No module named 'vendor'"):
        app.command("python -c 'import vendor'", setup="python -m venv --without-pip .venv")


def test_a_package_with_no_bytecode_is_compiled_once(app):
    make_venv(app.propose({}))
    watch = "import sys; sys.addaudithook(lambda event, args: event == 'compile' and print(args[1]))"
    line = f'python -c "{watch}; import vendor"'

    async def twice(code):
        return ["vendor" in await code.command(line, None, 1) for _ in range(2)]

    assert app.run(twice) == [True, False]
    assert not list(app.path.rglob("vendor*.pyc"))


def test_a_package_keeps_the_usual_type_of_loader_which_pip_relies_on(app):
    make_venv(app.propose({}))
    line = 'python -c "import vendor; print(type(vendor.__loader__).__name__)"'

    async def loader(code):
        return await code.command(line, None, 1)

    assert app.run(loader).strip() == "SourceFileLoader"
