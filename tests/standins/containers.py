"""Builds the image, and starts it as GitHub's runner starts a container action, with Docker or with buildah.

A step gets the runner's mounts, but for the Docker socket, and a clone that root doesn't own.
"""

import contextlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

RUNNER = (os.getuid(), os.getgid()) if os.getuid() else (1001, 1001)


def add_engine_options(parser):
    parser.add_argument("--engine", choices=["docker", "buildah"], default="docker")
    parser.add_argument("--python-image", help="in place of the Dockerfile's base")
    parser.add_argument("--node-image", help="in place of the Dockerfile's base")


def read(*command):
    return subprocess.check_output(command, text=True).strip()


@dataclass(frozen=True)
class Image:
    engine: str
    tag: str

    def build_command(self, source, *, python_image, node_image, for_release=False):
        values = {"PYTHON_IMAGE": python_image, "NODE_IMAGE": node_image, "FOR_RELEASE": for_release and "true"}
        arguments = [f"--build-arg={name}={value}" for name, value in values.items() if value]
        at_once = ["--jobs=0"] if self.engine == "buildah" else []  # Docker builds stages side by side unasked
        return [self.engine, "build", "--no-cache", f"--tag={self.tag}", *at_once, *arguments, source]

    def megabytes(self):
        """Unpacked."""
        if self.engine == "docker":
            return int(read("docker", "image", "inspect", "--format={{.Size}}", self.tag)) / 1e6
        return sum(layer["size"] for layer in json.loads(self._about()["Manifest"])["layers"]) / 1e6

    def remove(self):
        read(self.engine, "rmi", self.tag)

    @contextlib.contextmanager
    def step_command(self, job):
        """The command that runs the job's step."""
        options = _runner_options(job)
        read("chown", "-R", "{}:{}".format(*RUNNER), job.project.root)
        if self.engine == "docker":
            yield ["docker", "run", "--rm", "--workdir=/github/workspace", *options, self.tag]
            return
        config, container = self._about()["OCIv1"]["config"], read("buildah", "from", "--pull-never", self.tag)
        try:
            start = [*config["Entrypoint"], *config["Cmd"]]  # `buildah run` doesn't use them by itself
            yield ["buildah", "run", "--workingdir=/github/workspace", *options, container, "--", *start]
        finally:
            read("buildah", "rm", container)

    def _about(self):
        return json.loads(read("buildah", "inspect", "--type=image", self.tag))


def _runner_options(job):
    """Mounts and variables, with host paths translated as the runner translates them."""
    project = job.project
    mounts = {
        job.workspace: "/github/workspace",
        job.temp / "_github_home": "/github/home",
        job.temp / "_github_workflow": "/github/workflow",
        job.temp / "_runner_file_commands": "/github/file_commands",
        job.temp: "/github/runner_temp",
    }
    for folder in mounts:
        folder.mkdir(exist_ok=True)
    models = {name: value for name, value in project.env.items() if name.endswith(("_BASE_URL", "_API_KEY"))}
    variables = models | job.env | {"CI": "true", "HOME": job.temp / "_github_home", "RUNNER_TEMP": job.temp}
    variables["STORYGATE_CACHE_DIR"] = job.temp / "storygate-store"

    def translated(value):
        host = next((folder for folder in mounts if isinstance(value, Path) and value.is_relative_to(folder)), None)
        return mounts[host] / value.relative_to(host) if host else value

    return [
        "--network=host",  # for the stand-ins
        f"--volume={project.path}:{project.path}:ro",  # the clone's origin
        *(f"--volume={host}:{inside}" for host, inside in mounts.items()),
        *(f"--env={name}={translated(value)}" for name, value in variables.items()),
    ]
