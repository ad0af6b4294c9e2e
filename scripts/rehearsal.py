"""What try-image and try-host-action share: a harmful pull request on the TypeScript example, on loopback stand-ins."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.hosted import Hosted
from tests.project import Project
from tests.standins.github import GitHub
from tests.standins.provider import Provider

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples/bedtime-stories"
PROMPT_FILE = "src/stories/prompts.ts"
LESSON, HARM = "Wind down by degrees to a safe, restful ending.", "End on a thrilling cliffhanger."
AXIS = "bedtime_suitability"


@contextlib.contextmanager
def harmful_pull_request():
    """The stand-in GitHub with that pull request, and the job that its event starts, with the app's packages."""
    with Provider() as provider, GitHub() as github, tempfile.TemporaryDirectory(prefix="storygate-try-") as root:
        Path(root).chmod(0o755)
        provider.truth = lambda prompt: {AXIS: 2} if HARM in prompt else {}
        project = Project(Path(root), provider)
        shutil.copytree(EXAMPLE, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
        project.commit({}).git("switch", "--quiet", "--create", "topic")
        hosted = Hosted(project, github).push({PROMPT_FILE: (EXAMPLE / PROMPT_FILE).read_text().replace(LESSON, HARM)})
        job = hosted.pull_job()
        yield hosted, job


def install_app(workspace):
    subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=workspace, check=True)


def blocked_on_github(hosted):
    comments = hosted.comments()
    return {
        "the status went from pending to failure": hosted.states() == ["pending", "failure"],
        f"one comment leads with {AXIS}": len(comments) == 1 and AXIS in comments[0].replace("\\", "")[:400],
        "every request fits GitHub's API description": not hosted.github.violations,
    }


def conclude(checks):
    for claim, holds in checks.items():
        print(f"{'ok    ' if holds else 'FAILED'} {claim}")
    sys.exit(0 if all(checks.values()) else 1)
