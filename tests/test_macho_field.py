"""Real wheels and conda-forge packages for macOS, which are known to load there."""

import os
import runpy
import shutil
from pathlib import Path

import pytest

from harness.apple import must, recorded_libraries, tool
from harness.machine import CHECKOUT, DEPS, program, run
from harness.product import ask, titles, with_severity

pytestmark = pytest.mark.field

WHEELS = runpy.run_path(str(CHECKOUT / "bench/lib/mac_wheels.py"))
CONDA_PACKAGES = ["python=3.11", "numpy", "libpng"]


def conda_prefix(arch):
    prefix = DEPS / f"mac-conda-{arch}"
    if not (prefix / "conda-meta/history").exists():
        command = [program("micromamba"), "create", "--yes", "--prefix", prefix, "--override-channels"]
        command += ["--channel", "conda-forge", "--platform", "osx-arm64" if arch == "arm64" else "osx-64"]
        env = os.environ | {"CONDA_OVERRIDE_OSX": "14.0", "MAMBA_ROOT_PREFIX": str(DEPS / "conda")}
        done = run([*command, *CONDA_PACKAGES], env, timeout=900)
        assert done.returncode == 0, done.stderr[-800:]
        # conda writes its prefix into some files, and only on a Mac signs them again. This tool does so after any edit.
        for path in binaries_in(prefix):
            if arch == "arm64" and bytes(prefix) in path.read_bytes():
                must([tool("install_name_tool"), "-change", "none", "none", path])
    return prefix


def tree_of(source, arch):
    return conda_prefix(arch) if source == "conda" else WHEELS["unpacked_wheel"](DEPS / "mac-wheels", source, arch)


def binaries_in(tree):
    def is_binary(path):
        with path.open("rb") as file:
            return file.read(4) in WHEELS["MAGICS"] and path.suffix not in (".o", ".a")

    return [path for path in sorted(tree.rglob("*")) if path.is_file() and not path.is_symlink() and is_binary(path)]


def node_for(path, nodes):
    for node in nodes:
        if node.get("path") and Path(node["path"]).resolve() == path and not node.get("loaded_already"):
            return node
        if found := node_for(path, node.get("needs", [])):
            return found
    return None


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
@pytest.mark.parametrize("source", ["numpy", "scipy", "torch", "conda"])
def test_every_binary_loads_and_agrees_with_otool(source, arch):
    paths = binaries_in(tree_of(source, arch))
    recorded = recorded_libraries(paths, arch)
    assert len(recorded) == len(paths) >= 10
    for path in paths:
        report = ask("tree", path)
        assert report["verdict"] == "ok", f"{path}: {titles(report)}"
        assert not with_severity(report, "error", "warning"), f"{path}: {titles(report)}"
        assert [need["name"] for need in node_for(path, report["tree"])["needs"]] == recorded[path]


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
@pytest.mark.parametrize(
    ("source", "target", "removed"),
    [
        ("torch", "torch/_C.*.so", "torch/lib/libc10.dylib"),
        ("scipy", "scipy/integrate/_lsoda.*.so", "scipy/.dylibs/libgfortran.5.dylib"),
        ("conda", "lib/python3.11/site-packages/numpy/linalg/_umath_linalg.*.so", "lib/libgfortran.5.dylib"),
        ("conda", "lib/python3.11/lib-dynload/_ssl.*.so", "lib/libcrypto.3.dylib"),
    ],
)
def test_a_removed_library_is_named(folder, source, target, removed, arch):
    tree = tree_of(source, arch)
    for path in [*binaries_in(tree), *(link for link in tree.rglob("*") if link.is_symlink())]:
        copy = folder / path.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy, follow_symlinks=False)
    (folder / removed).unlink()
    errors = with_severity(ask("explain", *folder.glob(target)), "error")
    assert len(errors) == 1
    assert Path(removed).name in errors[0]["title"]
