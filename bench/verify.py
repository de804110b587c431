"""ldcuda's own share of `verify --no-gpu`: the whole command, less the time that the probe spent in NVIDIA's code.

The probe times each step. So the share also holds the probe's start and end, and the unmapping of the libraries.
"""

from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from lib.measure import LDCUDA, Command, print_table

ROUNDS = 31
BUDGET = 20.0


def one_run(command: Command) -> list[float] | None:
    """Milliseconds: the whole, the steps, the share, and the CPU time of the ldcuda process alone."""
    start = time.perf_counter()
    with subprocess.Popen(command.words, env=command.environment(), stdout=subprocess.PIPE) as child:
        assert child.stdout
        text = child.stdout.read()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        whole = (time.perf_counter() - start) * 1000
        schedule = Path(f"/proc/{child.pid}/schedstat")
        cpu = int(schedule.read_text().split()[0]) / 1e6 if schedule.exists() else math.nan
    if child.returncode != 0:
        return None
    steps = sum(float(check["milliseconds"]) for check in json.loads(text)["checks"])
    return [whole, steps, whole - steps, cpu]


def main() -> None:
    command = Command([LDCUDA, "verify", "--no-gpu", "--format", "json"])
    if not one_run(command):
        print("`ldcuda verify --no-gpu` fails here: this benchmark needs a cuDNN that the loader finds")
        return
    runs = [one_run(command) or sys.exit("verify --no-gpu passed once, and then failed") for _ in range(ROUNDS)]
    medians = [statistics.median(column) for column in zip(*runs)]
    verdict = "yes" if medians[2] < BUDGET else "NO"
    header = ["command", "whole", "in NVIDIA's code", "ldcuda's share", "its CPU time", f"share under {BUDGET:.0f} ms"]
    print_table(header, [["verify --no-gpu", *(f"{median:.1f} ms" for median in medians), verdict]])


if __name__ == "__main__":
    main()
