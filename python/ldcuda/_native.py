"""Finds and prepares the native executable that was installed with this package."""

from __future__ import annotations

import os
import sys
from pathlib import Path


class Error(Exception):
    """The question could not be asked or answered."""


def executable() -> str:
    """The path of the native `ldcuda`."""
    # PREFIX/lib/pythonX.Y/site-packages/ldcuda, or TARGET/ldcuda after `pip install --target`.
    for prefix in list(Path(__file__).absolute().parents)[1:5]:
        if (prefix / "bin/ldcuda").is_file() and (prefix / "libexec/ldcuda").is_dir():
            return str(prefix / "bin/ldcuda")
    raise Error(f"the executable bin/ldcuda is missing from the install of {Path(__file__).parent}")


def environment() -> dict[str, str]:
    """This process's variables, and which Python is asking."""
    return {**os.environ, "LDCUDA_PYTHON": sys.executable}
