"""Small programs and libraries, built with the helpers of fixtures/prelude.sh."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.cases import PRELUDE
from harness.machine import PLAIN_ENV, program, run


def make(folder: Path, script: str) -> None:
    program("gcc")
    done = run([program("bash"), "-c", f'. "$0"; {script}', PRELUDE], cwd=folder)
    assert done.returncode == 0, done.stderr


@contextmanager
def running(command: list, env: dict[str, str] | None = None, cwd: Path | None = None) -> Iterator[int]:
    """The process must print a line when it is ready, and end when its input does."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, env=env or PLAIN_ENV, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline(), "the process did not start"
        yield child.pid


def shell_with(env: dict[str, str], cwd: Path | None = None):
    return running(["/bin/sh", "-c", "echo ready; read line"], PLAIN_ENV | env, cwd)
