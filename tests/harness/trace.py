"""glibc's trace mode, the one way to ask the real loader about a file without running it."""

from __future__ import annotations

import os
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

TRACE_ENV = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}
LISTED_FILE = re.compile(r"^\t(?:.* => )?(.*/.*) \(0x[0-9a-f]+\)$", re.MULTILINE)
# Trace mode goes on after these and exits 0.
FAULT = re.compile(r"^.*(?:=> not found|undefined symbol: |: version `.*' not found).*$", re.MULTILINE)
PT_DYNAMIC, PT_INTERP = 2, 3


@dataclass
class Trace:
    faults: list[str]
    files: list[str]  # In the loader's order, without the file that was asked about.


def read_trace(done: subprocess.CompletedProcess[str]) -> Trace:
    faults = FAULT.findall(done.stdout + done.stderr)
    if done.returncode != 0:
        faults.append(f"exit {done.returncode}: {done.stderr.strip()[-200:]}")
    return Trace(faults, LISTED_FILE.findall(done.stdout))


@dataclass
class Headers:
    dynamic: bool
    interpreter: str


def read_headers(path: Path) -> Headers | None:
    """None for anything but a readable x86-64 ELF program or library."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        header = file.read(64)
        if len(header) < 64 or header[:6] != b"\x7fELF\2\1" or header[16:20] not in (b"\2\0>\0", b"\3\0>\0"):
            return None
        table, count = struct.unpack_from("<Q16xH", header, 32)
        file.seek(table)
        segments = {
            kind: (start, size) for kind, start, size in struct.iter_unpack("<I4xQ16xQ16x", file.read(56 * count))
        }
        start, size = segments.get(PT_INTERP, (0, 0))
        file.seek(start)
        return Headers(PT_DYNAMIC in segments, os.fsdecode(file.read(size).rstrip(b"\0")))
