"""Waits until storygate is done or dead. Then kills each process whose environment has a mark, and removes folders."""

import contextlib
import os
import signal
import sys
import time


def marked(mark: bytes) -> list[int]:
    if sys.platform == "darwin":
        with os.popen("ps -axEww -o pid=,command=") as listing:
            return [int(line.split()[0]) for line in listing if mark.decode() in line]
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb") as environment:  # noqa: PTH123
            if mark in environment.read():
                found.append(int(name))
    return found


def main() -> None:
    mark, *folders = sys.argv[1:]
    when = sys.stdin.readline().strip()
    for _ in range(200):  # a process may fork while the list is read
        if not (found := set(marked(mark.encode())) - {os.getpid()}):
            break
        for pid in found:
            # Its group too, for children that were given an empty environment. storygate is in none of these.
            with contextlib.suppress(OSError):
                os.killpg(os.getpgid(pid), signal.SIGKILL)
        time.sleep(0.005)
    if when == "later" and os.fork():
        return  # a large tree takes seconds to remove, and nobody needs to wait for that
    os.execvp("rm", ["rm", "-rf", "--", *folders])  # twice as quick as shutil on a large tree


if __name__ == "__main__":
    main()
