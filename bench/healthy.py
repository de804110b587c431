"""`ldcuda explain` against `ldd -r` on large healthy files. Both check every library, version and symbol."""

from __future__ import annotations

import os

from lib.measure import LDCUDA, Command, find_program, interleaved_medians, peak_heap, print_table

CUSOLVER = "/usr/local/cuda/lib64/libcusolver.so"


def measure(name: str, path: str | None) -> list[str]:
    ldd = find_program("ldd")
    if not (path and ldd and os.path.exists(path)):
        return [name, "not installed", "", "", "", ""]
    commands = [Command([LDCUDA, "explain", path]), Command([ldd, "-r", path])]
    ours, theirs = interleaved_medians(commands)
    heaps = [f"{peak_heap(command):.1f} MiB" for command in commands]
    return [name, f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.2f}", *heaps]


if __name__ == "__main__":
    targets = {"clang": find_program("clang"), "gdb": find_program("gdb"), "libcusolver.so": CUSOLVER}
    header = ["file", "explain", "ldd -r", "ratio", "explain's heap", "ldd's heap"]
    print_table(header, [measure(name, path) for name, path in targets.items()])
