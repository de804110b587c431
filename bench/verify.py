"""ldcuda's own share of `verify --no-gpu`: the whole command, less the probe alone on the same libraries.

The probe alone does little but open NVIDIA's libraries and call them, which any program that uses them pays for.
"""

from __future__ import annotations

import json
import resource
import statistics
import subprocess
from pathlib import Path

from lib.measure import LDCUDA, Command, milliseconds, print_table

ROUNDS = 31
BUDGET = 20.0


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def wall_and_cpu(command: Command) -> tuple[float, float]:
    before = cpu_of_children()
    return milliseconds(command), cpu_of_children() - before


def main() -> None:
    verify = Command([LDCUDA, "verify", "--no-gpu"])
    done = subprocess.run([*verify.words, "--format", "json"], env=verify.environment(), capture_output=True)
    if done.returncode != 0:
        print("`ldcuda verify --no-gpu` fails here: this benchmark needs a cuDNN that the loader finds")
        return
    opened = [each for each in json.loads(done.stdout)["checks"] if each["step"] in ("runtime", "cublas", "cudnn")]
    words = [f"{each['step']}={each['path']}" for each in opened if "path" in each]
    probe = Command([str(Path(LDCUDA).resolve().parents[1] / "libexec/ldcuda/probe"), *words])

    # The two take turns, and each round gives one difference.
    rounds = [(wall_and_cpu(verify), wall_and_cpu(probe)) for _ in range(ROUNDS)]
    rows = []
    for index, name in enumerate(("elapsed", "CPU")):
        times = [(whole[index], alone[index], whole[index] - alone[index]) for whole, alone in rounds]
        medians = [statistics.median(column) for column in zip(*times)]
        rows.append([name, *(f"{median:.1f} ms" for median in medians), "yes" if medians[-1] < BUDGET else "NO"])
    print_table(["time", "verify --no-gpu", "the probe alone", "ldcuda's share", f"under {BUDGET:.0f} ms"], rows)


if __name__ == "__main__":
    main()
