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

FOR_A_SKIP = ["storygate.cli.main", "storygate.github.action", "aiohttp.web"]
FOR_MODELS = [
    "storygate.gateway.litellm_api",
    "openai.resources",  # litellm loads it at the first call
    "jsonschema",
    "rich.table",
    "rich.progress",
]

gc.disable()  # these objects all stay
os.environ["GIT_PYTHON_REFRESH"] = "quiet"  # git is still being installed
compileall.compile_dir(Path(storygate.__file__).parent, quiet=1)
for module in FOR_A_SKIP + (FOR_MODELS if os.environ["FOR_RELEASE"] == "true" else []):
    importlib.import_module(module)
gc.freeze()
