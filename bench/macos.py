"""`ldcuda explain` on PyTorch's extension module for macOS, against `otool -L`, which reads only that one file."""

from __future__ import annotations

from lib.mac_wheels import WHEELS, unpacked_wheel
from lib.measure import DEPS, LDCUDA, Command, interleaved_medians, print_table

OTOOL = str(DEPS / "ld64/bin/x86_64-apple-darwin13.4.0-otool")


def measure(arch: str) -> list[str]:
    module = str(unpacked_wheel(DEPS / "mac-wheels", "torch", arch) / "torch/_C.cpython-312-darwin.so")
    ours, theirs = interleaved_medians([Command([LDCUDA, "explain", module]), Command([OTOOL, "-L", module])])
    return [f"torch {WHEELS[arch][1]['torch']}, {arch}", f"{ours:.1f} ms", f"{theirs:.1f} ms"]


if __name__ == "__main__":
    print_table(["wheel", "explain", "otool -L"], [measure(arch) for arch in WHEELS])
