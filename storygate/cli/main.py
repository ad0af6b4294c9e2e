"""The `storygate` command. Exit code 1 means blocked and nothing else, so every failure here is 2."""

import contextlib
import gc
import importlib
import os
import signal
import sys
from typing import NoReturn

import click

from storygate.gateway.loading import is_loading

# Each command's module is loaded only when it runs.
_COMMANDS = {
    "check": "check",
    "eval": "eval_command",
    "history": "history",
    "calibrate": "calibrate",
    "init": "init",
    "demo": "demo",
    "action": "action",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"storygate.cli.{cmd_name}"), _COMMANDS[cmd_name])
        return command


@click.group(cls=_Commands)
@click.version_option(package_name="storygate")
def storygate() -> None:
    """The merge gate for LLM prompts."""


def _run() -> int:
    try:
        return int(storygate.main(prog_name="storygate", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except (click.Abort, KeyboardInterrupt):
        click.echo("Stopped. Finished samples are kept, so the next run resumes.", err=True)
    except (BrokenPipeError, SystemExit):  # click and rich both exit with 1 when nobody reads their output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        from storygate.engine.gate import describe
        from storygate.report.terminal import say

        with contextlib.suppress(OSError):
            say(f"Error: {describe(error)}")
    return 2


def main() -> NoReturn:
    # A cancelled job gets SIGTERM. Handled as Ctrl-C is, it lets children be ended and the status be closed.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(500_000)  # start-up makes many objects, and all of them stay
    code = _run()
    if is_loading():  # it was never needed, and Python can crash when it exits in the midst of a thread's import
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    gc.freeze()  # spares the exit a collection of everything that was loaded
    sys.exit(code)
