"""How the Node host is started: Node itself, a tsx for TypeScript, and the guard against the checkout's code."""

import asyncio
import contextlib
import fcntl
import json
import os
import shutil
from pathlib import Path

from storygate.errors import StorygateError
from storygate.hashing import digest
from storygate.processes import child_environment, run_shell
from storygate.redaction import redact_message
from storygate.targets.runtime.node_packages import manifest
from storygate.targets.runtime.tree import INSIDE, Tree

_PINNED = Path(__file__).parent / "tsx"
_LOADER = "node_modules/tsx/dist/loader.mjs"  # from tsx 4


async def node_launch(
    tree: Tree, env: dict[str, str], file: Path, config: Path | None, typed: bool
) -> tuple[list[str], dict[str, str]]:
    if not (node := shutil.which("node", path=env["PATH"])):
        raise StorygateError(f"{file.name} needs Node 20.6 or later, and there is no `node` on PATH. Install it.")
    env = env | guard_environment(env)
    argv = [node, "--enable-source-maps"]
    # JavaScript may import TypeScript too, in an app that runs on tsx.
    if loader := _own_tsx(tree, file) or (await _pinned_tsx(env) if typed else None):
        argv += ["--import", loader.resolve().as_uri()]
        env = env | {"TSX_DISABLE_CACHE": "1"}  # it is keyed by paths, which are new in every run
        if config:
            env["TSX_TSCONFIG_PATH"] = str(_for_whole_tree(tree, config))
    return [*argv, str(INSIDE / "host.mjs")], env


def guard_environment(env: dict[str, str]) -> dict[str, str]:
    preload = json.dumps(str(INSIDE / "guard.cjs"), ensure_ascii=False)
    return {"NODE_OPTIONS": f"--require {preload} {env.get('NODE_OPTIONS', '')}"}


def typescript_config(tree: Tree, file: Path) -> Path | None:
    """The tsconfig nearest to a file. Vite and Nx keep the real options beside one that only lists references."""
    for folder in tree.upwards(file.parent):
        if (config := folder / "tsconfig.json").is_file():
            text = config.read_text(errors="replace")
            parts = [folder / name for name in ("tsconfig.app.json", "tsconfig.lib.json") if name in text]
            return next((part for part in parts if part.is_file() and '"paths"' not in text), config)
    return None


def _for_whole_tree(tree: Tree, config: Path) -> Path:
    """tsc applies its options, such as decorators, to all that is imported. tsx applies them only to `include`."""
    everything = os.path.relpath(tree.root / "**/*", config.parent)
    wider = config.with_name(f".storygate.{config.name}")
    wider.unlink(missing_ok=True)
    wider.write_text(json.dumps({"extends": f"./{config.name}", "include": [everything], "exclude": []}))
    return wider


def _own_tsx(tree: Tree, file: Path) -> Path | None:
    for folder in (*tree.upwards(file.parent), *tree.upwards(tree.cwd)):
        version = str(manifest(folder / "node_modules/tsx").get("version"))
        if (folder / _LOADER).is_file() and not version.startswith(("2.", "3.")):
            return folder / _LOADER
    return None


async def _pinned_tsx(env: dict[str, str]) -> Path:
    if given := os.environ.get("STORYGATE_TSX"):
        if not (loader := Path(given) / _LOADER).is_file():
            raise StorygateError(f"STORYGATE_TSX names {given}, which holds no node_modules/tsx. Fix it or unset it.")
        return loader
    from platformdirs import user_cache_path

    folder = user_cache_path("storygate") / f"tsx-{digest((_PINNED / 'package-lock.json').read_text())[:12]}"
    installed = folder / "installed"
    try:
        if not (installed.exists() and (folder / _LOADER).exists()):
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / "lock").open("w") as lock:
                await _hold(lock.fileno())
                if not (installed.exists() and (folder / _LOADER).exists()):
                    await _install(folder, env)
                    installed.touch()
    except OSError as error:
        raise _no_tsx(str(error)) from None
    return folder / _LOADER


async def _hold(lock: int) -> None:
    """The other side, or another run, may be installing."""
    while True:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        await asyncio.sleep(0.05)


async def _install(folder: Path, env: dict[str, str]) -> None:
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(_PINNED / name, folder / name)
    settings = child_environment(name for name in os.environ if name.lower().startswith("npm_config_"))
    line = "npm ci --ignore-scripts --no-audit --no-fund"
    done = await run_shell(line, folder, settings | {"STORYGATE_CHILD": env["STORYGATE_CHILD"]}, 300)
    if done.code != 0:
        raise _no_tsx(done.stderr.strip()[-600:] or "npm timed out")


def _no_tsx(cause: str) -> StorygateError:
    return StorygateError(
        f"TypeScript needs tsx, and installing it failed: {redact_message(cause)}\n"
        "Add tsx to the app's packages, or set STORYGATE_TSX to a folder that holds node_modules/tsx."
    )
