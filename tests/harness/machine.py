"""Where the tests find things on this machine, and the environment that they give to what they run."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEPS = Path(os.environ.get("LDCUDA_DEPS") or CHECKOUT / ".deps").resolve()
PATH = f"/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:{DEPS}/programs/bin:{DEPS}/installer/bin"
PLAIN_ENV = {"PATH": PATH, "LC_ALL": "C"}


class Unavailable(Exception):
    """This machine lacks something that a test needs. pytest reports it as a skip."""


def program(name: str) -> str:
    found = shutil.which(name, path=PATH)
    if not found:
        raise Unavailable(f"needs {name}")
    return found


def run(command: list, env: dict[str, str] | None = None, cwd: Path | None = None, timeout: float = 120, **options):
    """Runs a command with no input and a plain environment, and returns its status and its output as text."""
    return subprocess.run(
        [str(word) for word in command],
        env=PLAIN_ENV if env is None else env,
        cwd=cwd,
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )


@functools.cache
def can_use_bwrap() -> bool:
    """It needs user namespaces, which many containers forbid."""
    bwrap = shutil.which("bwrap", path=PATH)
    return bool(bwrap) and run([bwrap, "--unshare-user", "--dev-bind", "/", "/", "true"]).returncode == 0


def new_folder(prefix: str) -> Path:
    """ldcuda looks for copies around a target's parents, so set-ups must share no parent but the temporary folder."""
    return Path(tempfile.mkdtemp(prefix=prefix)).resolve()


def remove_folder(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except PermissionError:  # Some set-ups hold unreadable folders.
        run(["chmod", "-R", "u+rwX", folder])
        shutil.rmtree(folder)


def empty_folder(folder: Path) -> None:
    remove_folder(folder)
    folder.mkdir(mode=0o700)


@contextmanager
def fresh_folder(prefix: str) -> Iterator[Path]:
    folder = new_folder(prefix)
    try:
        yield folder
    finally:
        remove_folder(folder)
