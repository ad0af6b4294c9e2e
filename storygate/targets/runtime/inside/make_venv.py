"""Run by the app's interpreter: makes an empty virtual environment, and prints where the app's packages are."""

from __future__ import annotations

import json
import os
import re
import shlex
import site
import sys
import sysconfig
import venv
from pathlib import Path

# pip's own launcher, or the one that ships with Python when the app's environment has none.
PIP = """\
import importlib.util, pathlib, runpy, sys, sysconfig
if not importlib.util.find_spec("pip"):
    sys.path += map(str, pathlib.Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""
LAUNCHER = re.compile(rb"#!(/\S*/python[\d.]*[^\n]*|/bin/sh\n'''exec' [^\n]*python[^\n]*\n' ''')\n")


def write_script(file: Path, body: bytes) -> None:
    """With the two-line launcher that works for long paths and paths with spaces."""
    python = shlex.quote(str(file.with_name("python")))
    file.write_bytes(os.fsencode(f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n") + body)
    file.chmod(0o755)


def lend_scripts(scripts: Path) -> None:
    """Installed scripts name the app's interpreter, where nothing guards against the checkout's code."""
    for name in ("pip", "pip3", "pip{}.{}".format(*sys.version_info)):
        write_script(scripts / name, PIP.encode())
    for script in Path(sysconfig.get_path("scripts")).glob("*"):
        if os.path.lexists(scripts / script.name) or not script.is_file() or not os.access(script, os.R_OK | os.X_OK):
            continue
        with script.open("rb") as source:
            launcher = LAUNCHER.match(start := source.read(1000))
            if launcher and os.fsencode(script.parent) in launcher[0]:
                write_script(scripts / script.name, start[launcher.end() :] + source.read())
            elif sys.prefix != sys.base_prefix:
                (scripts / script.name).symlink_to(script)


def main() -> None:
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("it is older than Python 3.9")
    target = Path(sys.argv[1])
    venv.create(target, symlinks=True)
    lend_scripts(target / "bin")
    known = {*site.getsitepackages(), site.getusersitepackages()}
    # pip clones editable third-party packages into the environment's src.
    clones = [str(git.parent) for git in Path(sys.prefix).glob("src/*/.git")]
    made = {
        "own_site": str(next(target.glob("lib/*/site-packages"))),
        "sites": [path for path in sys.path if path in known],
        "library": [sysconfig.get_path("stdlib"), *clones],
    }
    print(f"\n{json.dumps(made)}")


if __name__ == "__main__":
    main()
