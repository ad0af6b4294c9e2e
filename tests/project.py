"""A scratch repository, and storygate run in it as a user would."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

ANIMALS = ["fox", "heron", "mole", "newt", "owl", "seal", "toad", "wren"]
CALM = "Tell a soothing tale of a {{ animal }}."
HARMLESS = "Kindly tell a soothing tale of a {{ animal }}."
HARMFUL = "Tell a frightening tale of a {{ animal }}."
KEY = "sk-test-5f1c2e9a7b3d4c60"

# Forks of one process that has litellm loaded: a real process for each run, without the import's seconds.
os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["litellm", "openai.resources", "github", "tests.project"])


def suite(**changes):
    """The text of storygate.yml, with top-level keys replaced. None removes one."""
    settings = {
        "cases": [{"id": animal, "animal": animal} for animal in ANIMALS],
        "generate": {"model": "openai/writer", "prompt": "prompt.md"},
        "judge": {"model": "openai/critic"},
        "axes": {"calm": {"rubric": "5 settles a child, 1 alarms."}, "charm": {"rubric": "5 charms, 1 is flat."}},
    } | changes
    return yaml.safe_dump({key: value for key, value in settings.items() if value is not None}, sort_keys=False)


@dataclass
class Outcome:
    code: int
    log: str
    out: Path

    @property
    def result(self):
        return json.loads(self.read("result.json"))

    def read(self, name):
        return (self.out / name).read_text()

    def axis(self, name):
        [found] = [axis for axis in self.result["axes"] if axis["name"] == name]
        return found

    def warnings(self):
        return {warning["kind"]: warning["message"] for warning in self.result["warnings"]}

    def is_(self, verdict):
        assert "Traceback (most recent call last)" not in self.log, self.log
        assert self.code == {"blocked": 1, "error": 2}.get(verdict, 0), self.log
        assert self.result["verdict"] == verdict, self.log
        return self


def _storygate(args, cwd, env, log):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.argv = ["storygate", *args]
    from storygate.cli.main import main

    main()


class Project:
    def __init__(self, root, provider):
        self.root, self.provider, self.path = root, provider, root / "project"
        self.path.mkdir()
        inherited = ("PATH", "HOME", "LANG", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
        self.env = {name: os.environ[name] for name in inherited if name in os.environ} | {
            "OPENAI_BASE_URL": f"{provider.url}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": provider.url,
            "ANTHROPIC_API_KEY": KEY,
            "STORYGATE_CACHE_DIR": str(root / "store"),
        }
        self.git("init", "--initial-branch=main")

    def git(self, *args, cwd=None):
        identity = ["-c", "user.name=storygate tests", "-c", "user.email=tests@example.com"]
        any_owner = ["-c", "safe.directory=*"]  # a container's job gives the files to the runner's user
        return subprocess.check_output(["git", *identity, *any_owner, *args], cwd=cwd or self.path, text=True).strip()

    def write(self, files):
        """Text or bytes by path. None deletes."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink(missing_ok=True)
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def commit(self, files):
        self.write(files).git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Edit")
        return self

    def propose(self, head, base=None, **settings):
        """Commit the usual suite, changed by `settings` and `base`, on main. Then commit `head` on `topic`."""
        self.commit({"storygate.yml": suite(**settings), "prompt.md": CALM} | (base or {}))
        self.git("switch", "--quiet", "--create", "topic")
        return self.commit(head)

    def start(self, *args, cwd=None, env=None):
        """The running process, and the file that takes what it prints."""
        log = Path(tempfile.mkdtemp(dir=self.root)) / "log"
        variables = {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}
        process = _forks.Process(target=_storygate, args=([*map(str, args)], cwd or self.path, variables, log))
        process.start()
        return process, log

    def run(self, *args, cwd=None, env=None, out=None, timeout=240):
        process, log = self.start(*args, cwd=cwd, env=env)
        process.join(timeout)
        process.kill()
        return Outcome(process.exitcode, log.read_text(), out)

    def report(self, *args, **options):
        out = Path(tempfile.mkdtemp(dir=self.root))
        return self.run(*args, "--out", out, out=out, **options)

    def check(self, *args, **options):
        return self.report("check", *args, **options)
