"""The one door to child processes: an allow-listed environment, a time limit, and no survivors."""

import asyncio
import contextlib
import os
import signal
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from storygate.waits import Waits

MAX_OUTPUT_BYTES = 2_000_000
_ALLOWED = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "CI"}
    | {"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "LD_LIBRARY_PATH"}
    | {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}
)
# These reach GitHub or the runner, so not even `generate.env` passes them on.
_NEVER = ("GITHUB_", "GH_", "ACTIONS_", "INPUT_", "RUNNER_", "GIT_CONFIG_")


def child_environment(extra_names: Iterable[str] = ()) -> dict[str, str]:
    allowed = _ALLOWED | {name for name in extra_names if not name.startswith(_NEVER)}
    return {name: value for name, value in os.environ.items() if name in allowed}


def kill_group(process: asyncio.subprocess.Process) -> None:
    """End a child that was started in its own session, with everything that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


@dataclass(frozen=True)
class Finished:
    code: int | None  # None when it was stopped, for its time or for the size of its output
    stdout: str
    stderr: str
    too_long: bool = False

    @property
    def could_not_start(self) -> bool:
        """The shell's codes for a program that is missing or not executable."""
        return self.code in (126, 127)


async def run_shell(
    line: str, cwd: Path, env: Mapping[str, str], timeout: float, stdin: str = "", waits: Waits | None = None
) -> Finished:
    """`waits` holds the time that doesn't count towards `timeout`."""
    # Files, not pipes: a background child that keeps a pipe open would hold up the wait.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        source.write(stdin.encode())
        source.seek(0)
        process = await asyncio.create_subprocess_shell(
            line, cwd=cwd, env=env, stdin=source, stdout=out, stderr=log, start_new_session=True
        )
        exited = asyncio.ensure_future(process.wait())
        seconds_left = (waits or Waits()).countdown(timeout)
        try:
            while not exited.done() and seconds_left() > 0 and os.fstat(out.fileno()).st_size <= MAX_OUTPUT_BYTES:
                await asyncio.wait([exited], timeout=0.1)
            code = process.returncode
        finally:
            kill_group(process)
            await exited
        too_long = os.fstat(out.fileno()).st_size > MAX_OUTPUT_BYTES
        out.seek(0)
        log.seek(max(0, os.fstat(log.fileno()).st_size - 4000))
        stdout, stderr = (file.read(MAX_OUTPUT_BYTES).decode(errors="replace") for file in (out, log))
        return Finished(None if too_long else code, stdout, stderr, too_long)
