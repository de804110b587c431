"""python setup.py build_ext --inplace. With FORGET_CUBLAS=1 the link passes and the import would not."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
LDCUDA = os.environ.get("LDCUDA", "ldcuda")


class CheckedBuild(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        kernels = Path(self.build_temp, "scale.o")
        kernels.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([CUDA / "bin/nvcc", "-Xcompiler", "-fPIC", "-c", "../scale.cu", "-o", kernels], check=True)
        extension.extra_objects.append(str(kernels))
        spawn = self.compiler.spawn

        def check_links(command: list[str], **options: object) -> None:
            if "-shared" in command:
                spawn([LDCUDA, "check", "--", *command], **options)
            spawn(command, **options)

        self.compiler.spawn = check_links
        super().build_extension(extension)


scale = Extension(
    "scale",
    ["module.cpp"],
    libraries=["cudart"] if os.environ.get("FORGET_CUBLAS") else ["cublas", "cudart"],
    library_dirs=[str(CUDA / "lib64")],
    runtime_library_dirs=[str(CUDA / "lib64")],
)
setup(name="scale", version="1.0", ext_modules=[scale], py_modules=[], cmdclass={"build_ext": CheckedBuild})
