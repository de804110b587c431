"""The real x86-64 loaders that the tests compare with."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from harness.machine import DEPS, Unavailable

SYSROOT_RELEASES = ("2.12", "2.17", "2.28", "2.34", "2.39")
LOADER_NAMES = ("host", "musl", *SYSROOT_RELEASES)


@dataclass(frozen=True)
class Loader:
    name: str
    interpreter: str
    libc: str  # The name by which libraries need it.
    program_needs: tuple[str, ...]  # What gives a program the C library that belongs to this loader, with dlopen.
    lib_token: str  # What $LIB stands for.


def sysroot(release: str) -> Path:
    processor = "aarch64" if release == "aarch64" else "x86_64"
    folder = DEPS / f"glibc-{release}/{processor}-conda-linux-gnu/sysroot"
    if not folder.is_dir():
        raise Unavailable(f"needs {folder}, which ./dev test installs")
    return folder


def find_loader(name: str) -> Loader:
    if name == "host":
        lib = "lib/x86_64-linux-gnu" if Path("/etc/debian_version").exists() else "lib64"
        loader = Loader(name, "/lib64/ld-linux-x86-64.so.2", "libc.so.6", ("libdl.so.2", "libc.so.6"), lib)
    elif name == "musl":
        loader = Loader(name, "/lib/ld-musl-x86_64.so.1", "libc.so", ("libc.so",), "lib")
    else:
        # By full path, because no search of this machine would find them. Up to 2.17, dlopen also refuses
        # a caller that was not asked for as libdl.so.2.
        folder = sysroot(name) / "lib64"
        needs = (f"{folder}/libdl.so.2", f"{folder}/libc.so.6", "libdl.so.2")
        loader = Loader(name, f"{folder}/ld-linux-x86-64.so.2", "libc.so.6", needs, "lib64")
    if not Path(loader.interpreter).exists():
        raise Unavailable(f"needs {loader.interpreter}")
    return loader
