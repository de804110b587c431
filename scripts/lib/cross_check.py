"""Checks the syntax of the product's sources for macOS, with the definitions and folders of the real build."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def check(zig: Path, entry: dict[str, str]) -> str:
    """The compiler's errors, if it has any."""
    words = shlex.split(entry["command"])
    flags = [word for word in words if word.startswith(("-D", "-I", "-std="))]
    flags += [f"-idirafter{folder}" for flag, folder in zip(words, words[1:]) if flag == "-isystem"]
    library = zig.parent / "lib"
    headers = [] if entry["file"].endswith(".c") else ["libcxx/include", "libcxxabi/include"]
    flags += [f"-isystem{library / folder}" for folder in [*headers, "include", "libc/include/any-macos-any"]]
    flags += ["-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE", "-D_LIBCPP_PSTL_BACKEND_SERIAL"]
    command = [str(zig), "clang", "-target", "arm64-apple-macos13.3", "-nostdinc", "-fsyntax-only", "-w", *flags]
    done = subprocess.run([*command, entry["file"]], cwd=entry["directory"], capture_output=True, text=True)
    return "" if done.returncode == 0 else done.stderr or f"{entry['file']}: exit {done.returncode}"


def main(zig: str, build: str, jobs: str) -> int:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    entries = [entry for entry in entries if not entry["output"].removeprefix(f"{build}/").startswith("tests/")]
    with ThreadPoolExecutor(int(jobs)) as pool:
        errors = [text for text in pool.map(lambda entry: check(Path(zig), entry), entries) if text]
    print(*errors, f"{len(entries) - len(errors)} of {len(entries)} files compile for macOS", sep="\n")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
