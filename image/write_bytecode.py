"""Imports what a run imports, so that Python leaves its bytecode in the image, where a run can't write any.

That takes in the standard library, which the base image ships without. Compiling every file would take several times
as long, for bytecode that is mostly never read.
"""

import compileall
import gc
import importlib
import os
from pathlib import Path

import storygate

MODULES = [
    "storygate.github.action",
    "storygate.gateway.litellm_api",
    "openai.resources",  # litellm loads it at the first call
    "aiohttp.web",
    "jsonschema",
    "rich.table",
    "rich.progress",
]

gc.disable()  # these objects all stay
os.environ["GIT_PYTHON_REFRESH"] = "quiet"  # git is still being installed
compileall.compile_dir(Path(storygate.__file__).parent, quiet=1)
for module in MODULES:
    importlib.import_module(module)
gc.freeze()
