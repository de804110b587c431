"""Builds each project of examples/, first broken and then sound."""

import shutil
import sys
from pathlib import Path

import pytest

from harness.machine import CHECKOUT, DEPS, PLAIN_ENV, Unavailable, program, run
from harness.product import LDCUDA

CUDA = Path("/usr/local/cuda")
CAUSE = "error[library-left-out]: `libcublas.so` is missing from the command"
ENV = PLAIN_ENV | {"LDCUDA": str(LDCUDA), "CUDA_HOME": str(CUDA), "CUDACXX": str(CUDA / "bin/nvcc")}


@pytest.fixture
def examples(folder):
    if not (CUDA / "bin/nvcc").exists() or not (CUDA / "lib64/libcublas.so").exists():
        raise Unavailable(f"needs nvcc and cuBLAS in {CUDA}")
    return shutil.copytree(CHECKOUT / "examples", folder / "examples")


def build(folder, *command, **variables):
    done = run(list(command), ENV | variables, folder, timeout=600)
    return done.returncode, done.stdout + done.stderr


def test_make(examples):
    project = examples / "make"
    status, output = build(project, program("make"), "LDLIBS=-lcudart")
    assert status != 0 and CAUSE in output and "undefined reference" not in output, output
    status, output = build(project, program("make"))
    assert status == 0 and "ok: scale will link, and will load" in output, output
    assert run([project / "scale"]).stdout.startswith("cuBLAS 1")


def test_cmake(examples):
    project, cmake = examples / "cmake", shutil.which("cmake", path=f"{ENV['PATH']}:{DEPS}/tools/bin")
    configure = [cmake, "-B", "build", f"-DCMAKE_PREFIX_PATH={LDCUDA.parents[1]}", "-DCMAKE_CUDA_ARCHITECTURES=80"]
    status, output = build(project, *configure, "-DMORE_LIBRARIES=nowhere_at_all")
    assert status != 0 and "`-lnowhere_at_all` is not installed" in output, output

    status, output = build(project, *configure, "-DMORE_LIBRARIES=", "-DFORGET_CUBLAS=ON")
    assert status == 0, output
    status, output = build(project, cmake, "--build", "build")
    assert status != 0 and CAUSE in output and "undefined reference" not in output, output

    assert build(project, *configure, "-DFORGET_CUBLAS=OFF")[0] == 0
    status, output = build(project, cmake, "--build", "build")
    assert status == 0 and "ok: scale will link" in output and "build/scale will load" in output, output
    assert run([project / "build/scale"]).stdout.startswith("cuBLAS 1")


def test_setuptools(examples):
    project = examples / "setuptools"
    probe = "import setuptools, sysconfig; open(sysconfig.get_path('include') + '/Python.h')"
    pythons = [each for each in ("/usr/bin/python3", sys.executable) if run([each, "-c", probe]).returncode == 0]
    if not pythons:
        raise Unavailable("needs a Python with setuptools and headers")
    command = [pythons[0], "setup.py", "build_ext", "--inplace"]
    path = f"{Path(pythons[0]).parent}:{ENV['PATH']}"
    status, output = build(project, *command, FORGET_CUBLAS="1", PATH=path)
    assert status != 0 and CAUSE in output, output
    status, output = build(project, *command, PATH=path)
    assert status == 0 and "will link, and will load" in output, output
    assert int(run([pythons[0], "-c", "import scale; print(scale.cublas_major)"], cwd=project).stdout) >= 10
