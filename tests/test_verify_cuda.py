"""`verify` and `./dev gpu-check`, against the stand-in driver and cuDNN, and against the real cuDNN without a GPU."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness.machine import CHECKOUT, DEPS, PATH, PLAIN_ENV, Unavailable, can_use_bwrap, fresh_folder, program, run
from harness.product import LDCUDA, ask, proven_fixes, report_of, titles, with_severity
from harness.stand_in import build_stand_in, checks_of, compile_c, library_path, outcomes, stand_in_env

REAL_CUDNN = Path("/usr/local/cuda/lib64/libcudnn.so.9")


@pytest.fixture(scope="module")
def built():
    with fresh_folder("stand-in-") as folder:
        build_stand_in(folder)
        yield folder


@pytest.fixture
def stand_in(built, folder):
    """A copy that the test may change."""
    return Path(shutil.copytree(built, folder, dirs_exist_ok=True))


def behind_an_empty_cache(folder):
    """So that this machine's own CUDA cannot fill a gap."""
    if not can_use_bwrap():
        raise Unavailable("needs bwrap")
    (folder / ".empty").touch()
    return [program("bwrap"), "--dev-bind", "/", "/", "--ro-bind", folder / ".empty", "/etc/ld.so.cache"]


def verify_without_cache(folder, env, *arguments):
    return report_of(run([*behind_an_empty_cache(folder), LDCUDA, "verify", "--format", "json", *arguments], env))


def first_error(report):
    assert report["verdict"] == "fails", titles(report)
    first = report["findings"][0]
    assert first["rule"] != "unexplained", first
    assert first["fixes"], first
    return json.dumps(first)


@pytest.mark.parametrize(
    ("release", "version", "parts"), [(7605, "7.6.5", 0), (8907, "8.9.7", 6), (91900, "9.19.0", 7)]
)
def test_each_release_convolves_on_each_gpu(folder, release, version, parts):
    build_stand_in(folder, release)
    env = stand_in_env(folder, STAND_IN_GPUS="75,80", STAND_IN_LOG=str(folder / "calls"))
    report = ask("verify", env=env) if version.startswith("9") else verify_without_cache(folder, env)
    assert (report["verdict"], with_severity(report, "warning")) == ("ok", [])
    assert checks_of(report, "cudnn")[0]["version"] == version
    assert [Path(check["path"]).parent for check in checks_of(report, "part")] == [folder / "cudnn"] * parts
    assert outcomes(report, "convolution") == ["passed", "passed"]
    assert (folder / "calls").read_text().split().count("cudnnConvolutionForward") == 4


@pytest.mark.parametrize("fault", ["one-off", "nan", "idle", "flipped", "unpadded"])
def test_wrong_numbers_fail(built, fault):
    report = ask("verify", env=stand_in_env(built, STAND_IN_FAULT=f"cudnnConvolutionForward:{fault}"))
    assert "wrong-numbers" in first_error(report)
    assert outcomes(report, "convolution") == ["failed"]


def test_one_bad_gpu_among_good_ones_is_named(built):
    faults = {"STAND_IN_FAULT": "cudnnConvolutionForward:one-off", "STAND_IN_FAULTY_GPU": "1"}
    report = ask("verify", env=stand_in_env(built, STAND_IN_GPUS="90,80,90", **faults))
    assert "GPU 1" in first_error(report)
    assert outcomes(report, "convolution") == ["passed", "failed", "passed"]


def test_no_call_can_fail_unnoticed(stand_in):
    ask("verify", env=stand_in_env(stand_in, STAND_IN_LOG=str(stand_in / "calls")))
    # A version that is not told, and a context that is not given back, change no answer.
    harmless = {"cuDriverGetVersion", "cudaRuntimeGetVersion", "cuDevicePrimaryCtxRelease_v2", "cudnnAdvVersionCheck"}
    calls = set((stand_in / "calls").read_text().split()) - harmless
    assert len(calls) > 30
    for call in sorted(calls):
        status = 4000 if call.startswith("cudnn") else 999
        report = ask("verify", env=stand_in_env(stand_in, STAND_IN_FAULT=f"{call}:{status}"))
        assert f"{call} returned {status}" in first_error(report), call


@pytest.mark.parametrize(
    ("fault", "family", "said"),
    [
        ("cuInit:34", "driver-library", "stub"),
        ("cuInit:100", "driver-library", "GPU"),
        ("cuInit:803", "driver-version", "kernel module"),
        ("cudaGetDeviceCount:35", "driver-version", "driver"),
        ("cudnnConvolutionForward:3007", "gpu-arch", "sm_90"),
        ("cudnnCnnVersionCheck:1002", "mixed-toolkits", "cuDNN"),
        ("cuMemAlloc_v2:2", None, "memory"),
        ("cudnnCreate:crash", None, "SIGSEGV in cudnnCreate on GPU 0"),
        ("cudnnConvolutionForward:exit", None, "exits with status 0 in cudnnConvolutionForward"),
        ("cuInit:hang", None, "`libcuda.so.1` hangs in cuInit"),
        ("cudnnGetConvolution2dForwardOutputDim:one-off", None, "wrong shape"),
    ],
)
def test_a_failure_comes_out_as_a_cause_and_a_fix(built, fault, family, said):
    limit = "2" if fault.endswith("hang") else "60"
    report = ask("verify", "--timeout", limit, env=stand_in_env(built, STAND_IN_FAULT=fault))
    assert said in first_error(report)
    assert report["findings"][0]["family"] == (family or report["findings"][0]["family"])
    assert "passed" not in outcomes(report, "convolution") or fault.startswith("cuda")


def test_hidden_gpus_fail(built):
    report = ask("verify", env=stand_in_env(built, CUDA_VISIBLE_DEVICES=""))
    assert "CUDA_VISIBLE_DEVICES" in first_error(report)
    assert outcomes(report, "convolution") == ["skipped"]


def test_no_gpu_never_calls_the_driver(stand_in):
    env = stand_in_env(stand_in, STAND_IN_LOG=str(stand_in / "calls"))
    report = ask("verify", "--no-gpu", env=env)
    assert (report["verdict"], outcomes(report, "driver"), outcomes(report, "convolution")) == (
        "ok",
        *[["skipped"]] * 2,
    )
    calls = (stand_in / "calls").read_text().split()
    assert "cudnnGetConvolution2dForwardOutputDim" in calls
    assert not {"cuInit", "cudaGetDeviceCount", "cudnnCreate"} & set(calls)


def test_a_missing_runtime_and_cublas_only_warn(stand_in):
    shutil.rmtree(stand_in / "cuda")
    report = verify_without_cache(stand_in, stand_in_env(stand_in))
    assert (report["verdict"], outcomes(report, "runtime"), outcomes(report, "cublas")) == (
        "ok",
        ["warned"],
        ["warned"],
    )
    assert "libcudart" in json.dumps(with_severity(report, "warning"))
    assert outcomes(report, "convolution") == ["passed"]


@pytest.mark.parametrize(("part", "verdict"), [("cnn", "fails"), ("heuristic", "fails"), ("adv", "ok")])
def test_only_a_part_that_a_convolution_needs_is_an_error(stand_in, part, verdict):
    (stand_in / f"cudnn/libcudnn_{part}.so.9").unlink()
    report = verify_without_cache(stand_in, stand_in_env(stand_in))
    assert report["verdict"] == verdict
    assert f"libcudnn_{part}.so.9" in with_severity(report, "error", "warning")[0]["title"]
    assert ("failed" in outcomes(report, "part")) == (verdict == "fails")


def test_no_gpu_skips_an_engine_that_is_linked_against_the_driver(stand_in):
    compile_c(stand_in / "cudnn/libcudnn_engines_runtime_compiled.so.9", "", stand_in / "driver/libcuda.so.1")
    shutil.rmtree(stand_in / "driver")
    report = verify_without_cache(stand_in, stand_in_env(stand_in), "--no-gpu")
    assert (report["verdict"], with_severity(report, "warning")) == ("ok", [])
    assert outcomes(report, "part").count("skipped") == 1
    report = verify_without_cache(stand_in, stand_in_env(stand_in))
    assert "libcuda.so.1" in first_error(report)
    assert len(with_severity(report, "error")) == 1, titles(report)


def test_a_cudnn_off_the_path_gets_a_fix_that_was_tried(folder):
    build_stand_in(folder, 8907)  # A rule could prefer this machine's own cuDNN 9.
    (folder / "cudnn").rename(folder / "lib")
    env = library_path(folder / "driver", folder / "cuda") | {"CUDNN_PATH": str(folder)}
    report = verify_without_cache(folder, env)
    assert str(folder / "lib") in proven_fixes(report["findings"][0])[0]["shell"]
    assert outcomes(report, "fix") == ["passed"]
    assert "ran a convolution" in checks_of(report, "fix")[0]["detail"]


@pytest.mark.parametrize("name", ["app", "libapp.so"])
@pytest.mark.parametrize("links_it", [True, False], ids=["needed", "dlopen"])
def test_a_target_is_tested_with_its_own_copy(stand_in, name, links_it):
    needs = [stand_in / "cudnn/libcudnn.so.9"] if links_it else []
    source = 'int main(void) { creat("main-ran", 0600); }'
    target = compile_c(stand_in / name, source, *needs, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/cudnn")
    report = ask("verify", target, env=library_path(stand_in / "driver", stand_in / "cuda"), cwd=stand_in)
    assert checks_of(report, "cudnn")[0]["path"] == str(stand_in / "cudnn/libcudnn.so.9")
    assert (report["verdict"], outcomes(report, "convolution")) == ("ok", ["passed"])
    assert not (stand_in / "main-ran").exists()


def test_no_gpu_does_without_a_target_that_needs_the_driver(stand_in):
    needs = [stand_in / "driver/libcuda.so.1", stand_in / "cudnn/libcudnn.so.9"]
    target = compile_c(stand_in / "app", "int main(void) {}", *needs, "-Wl,-rpath,$ORIGIN/cudnn:$ORIGIN/cuda")
    shutil.rmtree(stand_in / "driver")
    report = verify_without_cache(stand_in, PLAIN_ENV, "--no-gpu", target)
    assert (report["verdict"], outcomes(report, "load")) == ("ok", ["skipped"])
    assert checks_of(report, "cudnn")[0]["path"] == str(stand_in / "cudnn/libcudnn.so.9")


def test_a_python_is_tested_with_the_cudnn_of_its_wheels(stand_in):
    assert run([program("python3"), "-m", "venv", "--without-pip", stand_in / "venv"]).returncode == 0
    wheel = next(stand_in.glob("venv/lib/python*/site-packages")) / "nvidia/cudnn/lib"
    shutil.move(stand_in / "cudnn", wheel)
    report = ask("verify", "--loaded-by", stand_in / "venv/bin/python", env=stand_in_env(stand_in))
    assert checks_of(report, "cudnn")[0]["path"] == str(wheel / "libcudnn.so.9")
    assert (report["verdict"], outcomes(report, "convolution")) == ("ok", ["passed"])


def test_a_conda_environment_s_cudnn_comes_before_a_newer_one_of_the_system(built, folder):
    build_stand_in(folder, 7605)
    (folder / "conda").mkdir()
    own = (folder / "cudnn").rename(folder / "conda/lib")
    report = ask("verify", env=stand_in_env(built, CONDA_PREFIX=str(folder / "conda")))
    assert checks_of(report, "cudnn")[0]["path"] == str(own / "libcudnn.so.7")
    assert outcomes(report, "convolution") == ["passed"]


@pytest.mark.parametrize("part", ["graph", "cnn", "engines_precompiled"])
def test_the_real_cudnn_without_a_part(folder, part):
    if not REAL_CUDNN.exists():
        raise Unavailable(f"needs {REAL_CUDNN}")
    (folder / "lib").mkdir()
    for library in REAL_CUDNN.parent.glob("libcudnn*.so.9"):
        if library.name != f"libcudnn_{part}.so.9":
            (folder / "lib" / library.name).symlink_to(library)
    report = verify_without_cache(folder, library_path(folder / "lib"), "--no-gpu")
    assert f"libcudnn_{part}.so.9" in first_error(report)
    assert len(with_severity(report, "error")) == 1, titles(report)


NVIDIA_SMI = """#!/bin/sh
case $* in
  --query-gpu=*) echo 'Stand-in 90, 9.0, 580.65.06' ;;
  *) echo '| NVIDIA-SMI 580.65.06   Driver Version: 580.65.06   CUDA Version: 13.0 |' ;;
esac
"""


def test_the_gpu_check_passes_on_the_stand_in_and_can_fail(stand_in):
    behind = behind_an_empty_cache(stand_in)
    if not Path("/proc/driver").is_dir():
        raise Unavailable("needs /proc/driver, to put a kernel module's files there")
    with fresh_folder("pack-") as pack:
        env = {"PATH": PATH, "HOME": os.environ.get("HOME", "/"), "LDCUDA": str(LDCUDA), "LDCUDA_DEPS": str(DEPS)}
        packed = run([CHECKOUT / "dev", "gpu-check", pack], env, timeout=600)
        assert packed.returncode == 0, packed.stderr
        assert sum(file.stat().st_size for file in pack.rglob("*")) < 32 << 20

        (stand_in / "proc/nvidia").mkdir(parents=True)
        (stand_in / "proc/nvidia/version").write_text("NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.65.06\n")
        (stand_in / "nvidia-smi").write_text(NVIDIA_SMI)
        (stand_in / "nvidia-smi").chmod(0o755)
        command = [*behind, "--bind", stand_in / "proc", "/proc/driver", pack / "check.sh"]
        env = stand_in_env(stand_in, PATH=f"{stand_in}:/usr/bin:/bin")

        healthy = run(command, env)
        assert "FAIL" not in healthy.stdout, healthy.stdout
        assert healthy.returncode == (0 if (pack / "kernels").exists() else 3), healthy.stdout
        broken = run(command, env | {"STAND_IN_FAULT": "cudnnConvolutionForward:one-off"})
        assert broken.returncode == 1
        assert "FAIL: verify passes on the healthy machine" in broken.stdout
        assert run([pack / "check.sh"], {"PATH": "/usr/bin:/bin"}).returncode == 2 or shutil.which("nvidia-smi")
