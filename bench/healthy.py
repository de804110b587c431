"""`explain` and `tree` against their peers on large healthy files: time, heap, calls on files, and bytes from disk."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lib.downloads import libtorch_python
from lib.measure import LDCUDA, Command, file_calls, find_program, interleaved_medians, one_core, peak_heap, print_table

LOADER = "/lib64/ld-linux-x86-64.so.2"
TOOLKIT = Path("/usr/local/cuda/lib64")
HARDWARE = ["--gpu", "sm_90", "--driver", "595.45.04"]


def program(name: str) -> str:
    return find_program(name) or sys.exit(f"needs {name}")


def report_of(command: Command) -> dict[str, Any]:
    done = subprocess.run([*command.words, "--format", "json"], env=command.environment(), capture_output=True)
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def loaded_files(command: Command) -> list[str]:
    return [each["path"] for each in report_of(command)["objects"]]


def paths_in(nodes: list[dict[str, Any]]) -> list[str]:
    return [path for node in nodes for path in [node.get("path"), *paths_in(node.get("needs", []))] if path]


def real_start(path: str) -> Command:
    """The real loader alone, without the shell script that ldd is."""
    return Command([LOADER, "--list", path])


def real_use(path: str) -> Command:
    """The real loader on all that `explain` follows: the program that opens the file, and what CUDA opens later.

    It is told where those lie, except for the driver.
    """
    report = report_of(Command([LDCUDA, "tree", path]))
    loaded = [each["path"] for each in report["objects"]]
    later = [each for each in dict.fromkeys(paths_in(report["tree"])) if each not in loaded]
    opened = [*([] if loaded[0] == path else [path]), *later, *(["libcuda.so.1"] if later else [])]
    return Command([LOADER, "--list", "--preload", ":".join(opened), loaded[0]])


def explain_row(name: str, path: str, options: list[str]) -> list[str]:
    """Both check every library, version and symbol."""
    ours, theirs = Command([LDCUDA, "explain", *options, path]), Command([program("ldd"), "-r", path])
    our_time, their_time = interleaved_medians([ours, theirs])
    with one_core():
        confined, their_confined = interleaved_medians([ours, theirs])
    times = [
        f"{our_time:.1f} ms",
        f"{their_time:.1f} ms",
        f"{our_time / their_time:.2f}",
        f"{confined / their_confined:.2f}",
    ]
    calls = [str(file_calls(each)) for each in (ours, real_start(path), real_use(path))]
    return [name, *times, f"{peak_heap(ours):.1f} MiB", *calls]


def tree_row(name: str, path: str, lookups: str) -> list[str]:
    """Only `tree` and the bare lookups check symbols."""
    ours = Command([LDCUDA, "tree", path])
    theirs, files = Command([program("libtree"), "-vv", path]), loaded_files(ours)
    # Each follows libtree, since a run that follows one on the same tables finds them in the processor's cache.
    rounds = [ours, theirs, Command([lookups, *files]), theirs, Command([lookups, "--map-only", *files]), theirs]
    tree, libtree, bare, _, mapping, _ = interleaved_medians(rounds, rounds=201)
    [lddtree] = interleaved_medians([Command([program("lddtree"), path])], rounds=3)
    times = [f"{each:.1f} ms" for each in (tree, libtree, bare, bare - mapping, lddtree)]
    return [name, *times[:2], f"{tree / libtree:.2f}", *times[2:]]


def cold_row(path: str) -> list[str]:
    """The kernel keeps the pages that a running program has mapped, such as those of libc."""
    command = Command([LDCUDA, "explain", *HARDWARE, path])
    for each in loaded_files(command):
        with open(each, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with subprocess.Popen(command.words, env=command.environment(), stdout=subprocess.DEVNULL) as child:
        blocks = os.wait4(child.pid, 0)[2].ru_inblock
    read = f"{blocks * 512 / 1e6:.1f} MB" if blocks else "unknown: this file system counts no reads"
    return [Path(path).name, f"{os.path.getsize(path) / 1e6:.0f} MB", read]


if __name__ == "__main__":
    targets = {name: program(name) for name in ("gdb", "clang", "clangd")}
    if TOOLKIT.is_dir():
        targets["libcusolver.so"] = str(TOOLKIT / "libcusolver.so")
    else:
        print(f"The rows for CUDA's libraries need a toolkit in {TOOLKIT.parent}.\n")
    torch = str(libtorch_python())
    rows = [explain_row(name, path, []) for name, path in targets.items()]
    rows += [explain_row("libtorch_python.so", torch, []), explain_row("the same, --gpu --driver", torch, HARDWARE)]
    print_table(
        [
            "file",
            "explain",
            "ldd -r",
            "ratio",
            "on one core",
            "heap",
            "calls on files",
            "the loader's",
            "with later opens",
        ],
        rows,
    )
    print()
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(__file__).parent / "lib/lookups.c"
        subprocess.run([program("gcc"), "-O2", "-static", source, "-o", f"{scratch}/lookups"], check=True)
        rows = [tree_row(name, path, f"{scratch}/lookups") for name, path in targets.items()]
    print_table(["file", "tree", "libtree -vv", "ratio", "bare program", "its lookups", "lddtree"], rows)
    if TOOLKIT.is_dir():
        print()
        print_table(["cold cache", "size", "read from disk"], [cold_row(str(TOOLKIT / "libcublasLt.so"))])
