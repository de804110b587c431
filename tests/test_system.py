"""This machine's own programs, Python extensions and CUDA libraries, against the real loader's trace mode.

None of them is ever run: the loader is started by name, and stops before any constructor. By default each test takes
an even sample; `--all-files` takes everything.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

import pytest

from harness.loaders import find_loader
from harness.machine import PLAIN_ENV, Unavailable, program, run
from harness.product import ask, loaded_paths, titles, with_severity
from harness.trace import TRACE_ENV, Trace, read_headers, read_trace

SAMPLE_SIZE = 80


@pytest.fixture
def select(request):
    def elf_files(paths, what: str) -> list[Path]:
        files = sorted({path.resolve() for path in paths if read_headers(path)})
        if not files:
            raise Unavailable(f"needs {what}")
        everything = request.config.getoption("--all-files")
        return files if everything else files[:: max(1, len(files) // SAMPLE_SIZE)]

    return elf_files


def trace(path: Path, **env: str) -> Trace:
    """The path must hold no symlink: under `ld.so PROGRAM` it would change $ORIGIN."""
    return read_trace(run([find_loader("host").interpreter, path], PLAIN_ENV | TRACE_ENV | env))


def real(paths) -> list[str]:
    return [os.path.realpath(path) for path in paths]


def wrong_verdict(report: dict, truth: Trace) -> str:
    if truth.faults:
        return "" if report["verdict"] == "fails" else f"{report['verdict']}, but the loader says {truth.faults[:2]}"
    if report["verdict"] != "ok" or with_severity(report, "warning"):
        return f"false alarm ({report['verdict']}): {titles(report)[:2]}"
    return ""


def judge_program(path: Path) -> str:
    headers, report = read_headers(path), ask("explain", path)
    if not headers.interpreter:  # Static, so that trace mode would really run it.
        return wrong_verdict(report, Trace([], []))
    truth = trace(path)
    ours, theirs = real(loaded_paths(report)), real([path, *truth.files])
    return wrong_verdict(report, truth) or ("" if truth.faults or ours == theirs else f"files {ours}, not {theirs}")


def judge_library(path: Path, host: Path, truth: Trace) -> str:
    """Trace mode cannot dlopen, so the order is not comparable. The files beyond the host's own are."""
    report = ask("explain", path)
    differing = set(real(loaded_paths(report))) ^ set(real([path, *truth.files]))
    differing -= set(real([host, *trace(host).files]))
    return wrong_verdict(report, truth) or (f"differs on {sorted(differing)}" if differing and not truth.faults else "")


def assert_all_agree(files: list[Path], judge) -> None:
    print(f"judged {len(files)} files")
    wrong = [f"{path}: {fault}" for path in files if (fault := judge(path))]
    assert not wrong, f"{len(wrong)} of {len(files)} files:\n" + "\n".join(wrong[:20])


@pytest.mark.parametrize("folder_name", ["/usr/bin", "/usr/sbin"])
def test_programs(folder_name, select):
    host = os.path.realpath(find_loader("host").interpreter)
    files = select(Path(folder_name).glob("*"), f"programs in {folder_name}")
    comparable = [path for path in files if os.path.realpath(read_headers(path).interpreter or host) == host]
    assert_all_agree(comparable, judge_program)


@pytest.mark.parametrize("python", ["system", "conda"])
def test_python_extensions(python, select):
    """The interpreter is left for ldcuda to infer. The loader gets the module as a preload of that interpreter."""
    interpreter = Path(program("/usr/bin/python3") if python == "system" else sys.executable).resolve()
    search_path = run([interpreter, "-I", "-c", "import sys; print(*sys.path, sep='\\n')"]).stdout.splitlines()
    modules = (path for folder in search_path for path in Path(folder).rglob("*.cpython-*.so"))

    def judge(path: Path) -> str:
        return judge_library(path, interpreter, trace(interpreter, LD_PRELOAD=str(path)))

    assert_all_agree(select(modules, f"extension modules of {interpreter}"), judge)


def test_cuda_libraries(select):
    paths = [*Path("/usr/local/cuda/lib64").glob("*.so*"), *Path("/usr/lib/x86_64-linux-gnu").glob("libcudnn*.so*")]
    plain_program = Path(program("true")).resolve()

    def judge(path: Path) -> str:
        return judge_library(path, plain_program, trace(path))

    assert_all_agree(select(paths, "the CUDA toolkit in /usr/local/cuda"), judge)
