"""The workflow steps that install the app's packages, by its lock file."""

import posixpath
from typing import Any

from storygate.scaffold.project import Project
from storygate.suite.text import beside

Step = dict[str, Any]
_NEW_VENV = "python3 -m venv .venv && .venv/bin/pip install"
# The surest sign first. Each leaves a .venv or a node_modules beside its file, where the gate looks for them.
_PYTHON = {
    "uv.lock": "pipx install uv && uv sync --frozen",
    "poetry.lock": "pipx install poetry && POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-root",
    "pdm.lock": "pipx install pdm && pdm sync",
    "Pipfile.lock": "pipx install pipenv && PIPENV_VENV_IN_PROJECT=1 pipenv sync",
    "requirements.txt": f"{_NEW_VENV} --requirement requirements.txt",
}
_NODE = {
    "pnpm-lock.yaml": "corepack enable && pnpm install --frozen-lockfile",
    "yarn.lock": "corepack enable && YARN_NODE_LINKER=node-modules yarn install --frozen-lockfile",
    "bun.lock": "npm install --global bun && bun install --frozen-lockfile",
    "bun.lockb": "npm install --global bun && bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_PYTHON_UNLOCKED = {"pyproject.toml": f"{_NEW_VENV} --editable .", "setup.py": f"{_NEW_VENV} --editable ."}
_NODE_UNLOCKED = {"package.json": "npm install"}


def install_steps(project: Project, entry: str) -> list[Step]:
    """For the app that starts in this file. Empty when no file says what to install."""
    is_python = entry.endswith(".py")
    locked, unlocked = (_PYTHON, _PYTHON_UNLOCKED) if is_python else (_NODE, _NODE_UNLOCKED)
    start = beside(project.folder, entry)
    found = _nearest(project, start, locked) or _nearest(project, start, unlocked)
    if found is None:
        return []
    folder, name = posixpath.split(found)
    install: Step = {"name": f"Install the app's packages from {name}", "run": (locked | unlocked)[name]}
    if folder:
        install["working-directory"] = folder
    if is_python:
        return [install]
    version = _nearest(project, start, {".nvmrc": "", ".node-version": ""})
    node = {"node-version-file": version} if version else {"node-version": 24}
    return [{"uses": "actions/setup-node@v7", "with": node | {"package-manager-cache": False}}, install]


def _nearest(project: Project, path: str, names: dict[str, str]) -> str | None:
    """The first of these files beside the path or above it, from the repository's root."""
    while path:
        path = posixpath.dirname(path)
        for name in names:
            if (file := posixpath.join(path, name)) in project.snapshot.blobs:
                return file
    return None
