"""Says why a library will not load in this Python, and how to fix it.

try:
    import fast
except ImportError as error:
    raise ImportError(str(ldcuda.explain(error.path))) from error
"""

from __future__ import annotations

import json
import os
import subprocess
import sys

from ._native import Error, environment, executable
from ._report import Finding, Fix, Report

__all__ = ["Error", "Finding", "Fix", "Report", "executable", "explain"]


def explain(path: str | os.PathLike[str]) -> Report:
    """Judges a library as this interpreter would open it now. Nothing is loaded.

    Raises Error if the path names no file that can be read.
    """
    # The loader read its variables when this process started, and what is loaded by now counts too.
    has_proc = os.path.exists(f"/proc/{os.getpid()}/maps")
    host = ["--pid", str(os.getpid())] if has_proc else ["--loaded-by", sys.executable]
    command = [executable(), "explain", "--format", "json", *host, "--", os.path.abspath(path)]
    done = subprocess.run(command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=False)
    complaints = [line for line in done.stderr.decode(errors="replace").splitlines() if line.startswith("ldcuda: ")]
    if not done.stdout or (done.returncode == 2 and complaints):
        raise Error(complaints[0] if complaints else f"ldcuda ended with status {done.returncode}")
    return Report.from_json(json.loads(done.stdout))
