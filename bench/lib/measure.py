"""Times whole commands against each other, finds their peak heap, and prints tables."""

from __future__ import annotations

import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEPS = Path(os.environ.get("LDCUDA_DEPS") or CHECKOUT / ".deps")
LDCUDA = os.path.abspath(os.environ.get("LDCUDA") or CHECKOUT / "build/bin/ldcuda")
PATH = f"/usr/local/bin:/usr/bin:/bin:{DEPS}/programs/bin"
MIB = 1 << 20


@dataclass
class Command:
    words: list[str]
    status: int = 0  # A run that ends in any other way has not done the work, and must not be timed.
    env: dict[str, str] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        return {"PATH": PATH, "LC_ALL": "C", "HOME": os.environ.get("HOME", "/")} | self.env


def find_program(name: str) -> str | None:
    found = shutil.which(name, path=PATH)
    return found and os.path.realpath(found)


def milliseconds(command: Command) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    environment = command.environment()
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command.words[0], command.words, environment, file_actions=silence), 0)
    elapsed = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != command.status:
        sys.exit(f"{' '.join(command.words)} exits {os.waitstatus_to_exitcode(status)}, not {command.status}")
    return elapsed * 1000


def interleaved_medians(commands: Sequence[Command], rounds: int = 31) -> list[float]:
    """Milliseconds. The commands take turns, so that a busy spell slows all alike. A first round warms the cache."""
    times = [[milliseconds(command) for command in commands] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:])]


@contextmanager
def one_core() -> Iterator[None]:
    """The commands that start meanwhile inherit it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def outcome(command: Command, data_limit: int) -> tuple[int, int]:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (data_limit, data_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    done = subprocess.run(command.words, env=command.environment(), capture_output=True, preexec_fn=limit)
    return done.returncode, len(done.stdout.splitlines())


def peak_heap(command: Command) -> float:
    """MiB: the smallest RLIMIT_DATA under which the command still gives its answer.

    That counts all private writable memory, in a static program too, and leaves out the pages of mapped input files,
    which the resident size would count.
    """
    too_little, enough = 0, 4096 * MIB
    expected = outcome(command, enough)
    while enough - too_little > MIB // 16:
        middle = (too_little + enough) // 2
        if outcome(command, middle) == expected:
            enough = middle
        else:
            too_little = middle
    return enough / MIB


def file_calls(command: Command) -> int:
    """How often it stats or opens, in all its processes. On a network file system each call may be a round trip."""
    strace = find_program("strace") or sys.exit("needs strace")
    calls = "trace=/^(l|f|newf)?stat(at|x|fs)?(64)?$,/^open,/^readlink,/access,/^getdents"
    words = [strace, "-f", "-qq", "-e", "signal=none", "-e", calls, *command.words]
    traced = subprocess.run(words, env=command.environment(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return len(re.findall(rb"^(?:\[pid +\d+\] )?\w+\(", traced.stderr, re.MULTILINE))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    for row in (header, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
