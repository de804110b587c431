"""`ldcuda doctor` on this machine: its time, and how much of the CUDA libraries it touches.

The resident size counts every page of a mapped library that was read, so it bounds the reading from above.
"""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from lib.measure import LDCUDA, MIB, Command, interleaved_medians, print_table

if __name__ == "__main__":
    command = Command([LDCUDA, "doctor", "--format", "json"], env=dict(os.environ))
    with subprocess.Popen(command.words, env=command.environment(), stdout=subprocess.PIPE) as child:
        assert child.stdout
        report = json.load(child.stdout)
        _, status, usage = os.wait4(child.pid, 0)
    command.status = os.waitstatus_to_exitcode(status)
    mapped = sum(Path(each["path"]).stat().st_size for each in report["objects"])
    figures = [
        f"{interleaved_medians([command])[0]:.1f} ms",
        f"{mapped / MIB:.0f} MiB",
        f"{usage.ru_maxrss / 1024:.0f} MiB",
    ]
    print_table(
        ["installs", "doctor", "libraries examined", "peak resident"], [[str(len(report["installs"])), *figures]]
    )
