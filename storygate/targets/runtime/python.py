"""Finds the app's Python, and gives one side a virtual environment that borrows its packages.

The environment starts empty. One .pth file adds the app's site-packages behind its own, under a guard. So an
install lands here and never in the user's environment, and `python` is guarded however a command starts it.
"""

import asyncio
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from storygate.errors import StorygateError
from storygate.processes import run_shell
from storygate.suite.config import Generate
from storygate.targets.runtime.python_packages import project_installs
from storygate.targets.runtime.tree import INSIDE, Tree

_MAKES_A_VENV = re.compile(r"(\buv|-m) *venv\b|\bvirtualenv\b")


class Python:
    def __init__(self, tree: Tree, settings: Generate) -> None:
        self._tree, self._settings = tree, settings
        self._executable: Path | None = None
        self._borrowing: Path | None = None  # the executable too, unless `setup` makes another
        self._makes_its_own = bool(_MAKES_A_VENV.search(settings.setup or ""))
        self._problem: str | None = None
        self._lock = asyncio.Lock()

    def executable(self) -> Path:
        if not self._executable:
            raise StorygateError(self._problem)
        return self._executable

    async def activate(self, env: dict[str, str]) -> dict[str, str]:
        """`env`, with this side's Python first on PATH. A command in another language runs without one."""
        async with self._lock:
            if not self._executable and not self._problem:
                await self._create(env)
        if not self._executable:
            return env
        # The lent scripts stay ahead of the user's, which would run the checkout's code.
        scripts = [str(python.parent) for python in (self._executable, self._borrowing) if python]
        env = env | {"PATH": os.pathsep.join([*dict.fromkeys(scripts), env["PATH"]])}
        if self._makes_its_own and self._executable == self._borrowing:
            return env  # uv would install into the active environment, and not the one that it has just made
        return env | {"VIRTUAL_ENV": str(self._executable.parent.parent)}

    def adopt_what_setup_made(self) -> None:
        made = [self._tree.cwd / self._settings.python] if self._settings.python else []
        made += [venv / "bin/python" for venv in _venvs(self._project_folders())]
        if own := next((path for path in made if path.is_relative_to(self._tree.root) and path.exists()), None):
            self._executable = own
        elif self._settings.python and not self._named():
            raise self._not_found()

    async def _create(self, env: dict[str, str]) -> None:
        tree, named = self._tree, self._named()
        if self._settings.python and not named and not self._settings.setup:
            raise self._not_found()
        own_venvs = _venvs([tree.in_checkout(folder) for folder in self._project_folders()])
        own = own_venvs[0] / "bin/python" if own_venvs and not named else None
        # A venv made on the runner has no interpreter in the container, but its packages are there.
        stranded = [] if not own or own.exists() else list(map(str, own_venvs[0].glob("lib/python*/site-packages")))
        interpreter = named or (own if own and own.exists() else _ambient())
        venv = self._place(own or interpreter)
        line = shlex.join([str(interpreter), "-E", "-B", str(INSIDE / "make_venv.py"), str(venv)])
        # From the checkout, where a version manager finds its settings.
        cwd = next(path for path in map(tree.in_checkout, tree.upwards(tree.cwd)) if path.is_dir())
        done = await run_shell(line, cwd, env, 60)
        if done.code == 0 and done.stdout.strip():
            made = json.loads(done.stdout.splitlines()[-1])
            self._install_guard(Path(made["own_site"]), stranded + made["sites"], made["library"])
            self._executable = self._borrowing = venv / "bin/python"
            return
        cause = (done.stderr.strip().splitlines() or ["it gave no answer"])[-1]
        self._problem = (
            f"{interpreter} can't run the app's code: {cause}. Name a working Python 3.9 or later in "
            "`generate.python`. In the container action, use the host action instead."
        )
        if named:
            raise StorygateError(self._problem)

    def _project_folders(self) -> list[Path]:
        """In a monorepo the environment may sit beside the code, below the config."""
        tree, entry = self._tree, self._settings.entry
        beside = tree.upwards(Path(os.path.normpath(tree.cwd / entry)).parent) if entry else []
        return beside + tree.upwards(tree.cwd)

    def _named(self) -> Path | None:
        if not (name := self._settings.python):
            return None
        if "/" not in name and (found := shutil.which(name)):
            return Path(found)
        path = Path(os.path.normpath(self._tree.in_checkout(self._tree.cwd) / Path(name).expanduser()))
        path = path / "bin/python" if path.is_dir() else path
        return path if path.exists() else None

    def _not_found(self) -> StorygateError:
        return StorygateError(
            f"`generate.python` names {self._settings.python}, which is missing or a broken link here. Correct it, "
            "or create it in `generate.setup`. A virtual environment made on the runner needs the host action."
        )

    def _place(self, interpreter: Path) -> Path:
        """Where the app's environment is in the checkout, so that `.venv/bin/python` works in a command."""
        same = self._tree.counterpart(interpreter.parent.parent)
        if same in _venvs(self._project_folders()) and same and not same.is_symlink():
            shutil.rmtree(same)  # it was committed, and its editable installs lead to the checkout
        if same and not os.path.lexists(same) and not self._makes_its_own:
            return same
        return self._tree.home / "venv"

    def _install_guard(self, own_site: Path, sites: list[str], library: list[str]) -> None:
        roots, copies = project_installs(self._tree, [Path(site) for site in sites])
        plan = {
            "checkout": str(self._tree.checkout),
            "tree": str(self._tree.root),
            "sites": sites,
            "not_project": [os.path.realpath(path) for path in (*sites, *library, str(INSIDE), str(self._tree.home))],
            "roots": [str(root) for root in roots],
            "bytecode": str(self._tree.snapshot.repository.scratch / "bytecode"),
            "copies": [str(file) for file in copies],
        }
        for module in ("storygate_guard.py", "storygate_journal.py"):
            shutil.copyfile(INSIDE / module, own_site / module)
        # Last in order, so that editable installs made by `setup` come first.
        line = f"import storygate_journal, storygate_guard; storygate_guard.install(**{plan!a})\n"
        (own_site / "zz-storygate.pth").write_text(line)


def _ambient() -> Path:
    """The Python for a project that has no virtual environment of its own."""
    active = os.environ.get("VIRTUAL_ENV")
    names = [*([f"{active}/bin/python"] if active else []), "python3", "python"]
    return Path(next(filter(None, map(shutil.which, names)), sys.executable))


def _venvs(folders: list[Path]) -> list[Path]:
    places = (folder / name for folder in folders for name in (".venv", "venv", "env", ".env"))
    return [place for place in places if (place / "pyvenv.cfg").is_file()]
