"""ldcuda's own share of `verify --no-gpu`: the whole command, less the time that the probe spent in NVIDIA's code.

The probe times each step. So the share also holds the probe's start and end, and the unmapping of the libraries.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time

from lib.measure import LDCUDA, Command, print_table

ROUNDS = 31
BUDGET = 20.0


def one_run(command: Command) -> tuple[float, float] | None:
    start = time.perf_counter()
    done = subprocess.run(command.words, env=command.environment(), capture_output=True)
    whole = (time.perf_counter() - start) * 1000
    if done.returncode != 0:
        return None
    return whole, sum(float(check["milliseconds"]) for check in json.loads(done.stdout)["checks"])


def main() -> None:
    command = Command([LDCUDA, "verify", "--no-gpu", "--format", "json"])
    if not one_run(command):
        print("`ldcuda verify --no-gpu` fails here: this benchmark needs a cuDNN that the loader finds")
        return
    runs = [one_run(command) or sys.exit("verify --no-gpu passed once, and then failed") for _ in range(ROUNDS)]
    columns = [[whole for whole, _ in runs], [steps for _, steps in runs], [whole - steps for whole, steps in runs]]
    medians = [statistics.median(column) for column in columns]
    verdict = "yes" if medians[-1] < BUDGET else "NO"
    header = ["command", "whole", "in NVIDIA's code", "ldcuda's share", f"under {BUDGET:.0f} ms"]
    print_table(header, [["verify --no-gpu", *(f"{median:.1f} ms" for median in medians), verdict]])


if __name__ == "__main__":
    main()
