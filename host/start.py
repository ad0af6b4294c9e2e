"""Runs storygate for the host action, which starts with no bytecode and without the packages that call models.

Those are most of the install, and a skip or a waiver needs none of them. So they are installed once a call is near.
"""

import atexit
import importlib
import subprocess
import sys
import sysconfig
from pathlib import Path

from storygate.cli.main import main
from storygate.errors import StorygateError
from storygate.gateway import loading

# Large folders that the imports reach late. The lists only affect speed.
LATE_AT_START = ["github", "ruamel", "jinja2", "markdown_it"]
LATE_IN_LITELLM = ["litellm_core_utils", "cost", "caching", "responses", "integrations", "llms"]


def compile_ahead(folders: list[str]) -> None:
    """Half of a first import is compiling, and another core can do that before the import gets there."""
    compiler = subprocess.Popen(
        [sys.executable, "-I", "-m", "compileall", "-qq", *folders],
        cwd=sysconfig.get_path("purelib"),
        stdout=subprocess.DEVNULL,  # the runner would wait for whoever holds the step's log open
        stderr=subprocess.DEVNULL,
    )
    atexit.register(compiler.kill)


def install_model_packages() -> None:
    install = Path(__file__).with_name("install")
    done = subprocess.run([install, sys.prefix, "runtime"], capture_output=True, text=True)
    if done.returncode != 0:
        raise StorygateError(f"The packages that call models could not be installed. Run the job again.\n{done.stderr}")
    importlib.invalidate_caches()
    compile_ahead([f"litellm/{folder}" for folder in LATE_IN_LITELLM])


if __name__ == "__main__":
    compile_ahead(LATE_AT_START)
    loading.installers.append(install_model_packages)
    main()
