"""Builds the stand-in driver and cuDNN of fixtures/stand_in, and small libraries and programs from C source."""

from __future__ import annotations

from pathlib import Path

from harness.machine import CHECKOUT, DEPS, PLAIN_ENV, program, run


def build_stand_in(folder: Path, release: int = 91900) -> None:
    program("gcc")
    done = run([CHECKOUT / "fixtures/stand_in/build.sh", folder, release], PLAIN_ENV | {"LDCUDA_DEPS": str(DEPS)})
    assert done.returncode == 0, done.stderr


def library_path(*folders: Path) -> dict[str, str]:
    return PLAIN_ENV | {"LD_LIBRARY_PATH": ":".join(map(str, folders))}


def stand_in_env(folder: Path, **variables: str) -> dict[str, str]:
    return library_path(folder / "driver", folder / "cuda", folder / "cudnn") | variables


def compile_c(path: Path, source: str, *flags, compiler: str = "gcc") -> Path:
    """A library if the name holds .so, else a program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    headers = ("dlfcn", "fcntl", "signal", "stdio", "stdlib", "unistd")
    text = path.parent / "source.c"
    text.write_text("".join(f"#include <{header}.h>\n" for header in headers) + source)
    kind = ["-shared", "-fPIC", f"-Wl,-soname,{path.name}"] if ".so" in path.name else []
    done = run([program(compiler), "-w", text, "-o", path, *kind, "-Wl,--no-as-needed", *flags])
    assert done.returncode == 0, done.stderr
    return path


def constructor(body: str) -> str:
    return f"__attribute__((constructor)) static void construct(void) {{ {body} }}\n"


def checks_of(report: dict, step: str) -> list[dict]:
    return [check for check in report["checks"] if check["step"] == step]


def outcomes(report: dict, step: str) -> list[str]:
    return [check["outcome"] for check in checks_of(report, step)]
