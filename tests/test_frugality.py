"""Work that a healthy file must not cause, counted in system calls. Times are the business of `./dev bench`."""

import os
import re
import runpy

import pytest

from harness.building import make
from harness.machine import CHECKOUT, PLAIN_ENV, Unavailable, program, run
from harness.product import LDCUDA, ask, loaded_paths, report_of

MEASURE = runpy.run_path(str(CHECKOUT / "bench/lib/measure.py"))
LOADER = "/lib64/ld-linux-x86-64.so.2"
SMALL_CONSTANT = 15
LONG_AGO = (10**9, 10**9)


def calls(words, env):
    program("strace")
    return MEASURE["file_calls"](MEASURE["Command"]([str(word) for word in words], env=env))


def long_path(folder):
    """Twelve libraries, each in a folder of its own, as NVIDIA's wheels are."""
    make(
        folder,
        """so p0/lib0.so.1 'int f(){return 0;}'
        for n in $(seq 11); do so p$n/lib$n.so.1 'int unused;' -nostdlib; done
        exe app 'int f(); int main(){return f();}' p*/lib*""",
    )
    folders = sorted(folder.glob("p*"))
    for each in folders:
        os.utime(each, LONG_AGO)
    return {"LD_LIBRARY_PATH": ":".join(map(str, folders))}


@pytest.mark.parametrize("target", ["gdb", "clang", "/usr/local/cuda/lib64/libcusolver.so", "a long path"])
def test_a_healthy_explain_asks_no_more_of_the_file_system_than_the_loader(target, folder):
    env = long_path(folder) if target == "a long path" else {}
    path = folder / "app" if env else target if "/" in target else program(target)
    if not (os.path.exists(path) and os.path.exists(LOADER)):
        raise Unavailable(f"needs {path} and {LOADER}")
    # The real loader seeks the driver too, at the first CUDA call.
    theirs = calls([LOADER, "--list", *(["--preload", "libcuda.so.1"] if "cuda" in target else []), path], env)
    assert theirs > 10 and calls([LDCUDA, "explain", path], env) <= theirs + SMALL_CONSTANT


def test_a_folder_that_is_listed_in_place_of_many_stats_gives_the_same_files(folder):
    env = PLAIN_ENV | long_path(folder)
    listed = run([folder / "app"], env | {"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
    real = [line.split()[2] for line in listed.splitlines() if "=>" in line]
    assert len(real) == 13 and loaded_paths(ask("explain", folder / "app", env=env))[1:-1] == real


def test_a_listed_folder_that_is_mounted_twice_may_hold_two_files_of_one_name(folder):
    env = PLAIN_ENV | long_path(folder)
    make(
        folder,
        """so other.so 'int g(){return 0;}'; mkdir twin
        exe second 'int f(); int main(){return f();}' p0/lib0.so.1 -Wl,--disable-new-dtags,-rpath,$HERE/twin""",
    )
    mounts = 'mount --bind p0 twin && mount --bind other.so twin/lib0.so.1 && exec "$@"'
    inside = [program("unshare"), "-rm", "sh", "-c", mounts, "sh"]
    if run([*inside, "true"], cwd=folder).returncode != 0:
        raise Unavailable("needs a mount namespace")
    assert "undefined symbol: f" in run([*inside, "./second"], env, folder).stderr
    report = report_of(run([*inside, LDCUDA, "explain", "--format=json", "./app", "./second"], env, folder))
    assert [each["verdict"] for each in report["files"]] == ["ok", "fails"]


def test_a_second_name_of_a_folder_hides_none_of_the_copies_that_are_shadowed(folder):
    make(
        folder,
        """for at in hit x/glibc-hwcaps/x86-64-v2; do so $at/libf.so 'int f;'; done; ln -s x alias; ln -s hit hit2
        folders=$HERE/hit:$HERE/hit2:$HERE/x:$HERE/alias
        so x/libmid.so 'extern int f; int mid(){return f;}' hit/libf.so "$(runpath "$folders")"
        exe app 'int mid(); int main(){return mid();}' x/libmid.so -Wl,-rpath-link,hit "$(runpath "$HERE/alias")" """,
    )
    [shadows] = [each["shadows"] for each in ask("tree", folder / "app")["objects"] if each["name"] == "libf.so"]
    assert [each["path"] for each in shadows] == [f"{folder}/alias/glibc-hwcaps/x86-64-v2/libf.so"]


@pytest.mark.parametrize("limit", [":", "taskset -p 1 $$ >/dev/null", "ulimit -v 200000"])
def test_thousands_of_symbols_miss_the_same_ones_on_one_thread_and_on_two(limit, folder):
    """Each library takes a thousand from the next, one from a library that it does not name, and one from none."""
    make(
        folder,
        """so lib5.so "int far $(printf ', s5_%s' $(seq 1000));"; opener open
        for n in 4 3 2 1; do
          theirs=$(printf ", s$((n + 1))_%s" $(seq 1000))
          so lib$n.so "int own$n $(printf ", s${n}_%s" $(seq 1000)); extern int far, gone$n $theirs;
            int *all${n}[] = {&far, &gone$n ${theirs//s/\\&s}};" lib$((n + 1)).so "$(runpath "$HERE")"
        done""",
    )
    assert "undefined symbol: gone" in run([folder / "open", folder / "lib1.so"]).stdout
    done = run(["sh", "-c", f'{limit}; exec "$@"', "sh", LDCUDA, "explain", "--format=json", folder / "lib1.so"])
    named = re.findall(r"\b(?:gone\d|far|s\d_\d+)\b", str(report_of(done)["findings"]))
    assert set(named) == {"gone1", "gone2", "gone3", "gone4"}


def test_a_file_with_hundreds_of_needs_still_misses_just_its_one_symbol(folder):
    make(
        folder,
        """so libX000.so 'int sX000;' -nostdlib -Wl,--hash-style=sysv
        for n in $(seq -w 1 300); do sed "s/X000/X$n/g" libX000.so >libX$n.so; done
        names=$(printf ', sX%s' $(seq -w 1 300)); opener open
        so top.so "extern int gone $names; int *all[] = {&gone ${names//sX/\\&sX}};" libX*.so "$(runpath "$HERE")" """,
    )
    assert "undefined symbol: gone" in run([folder / "open", folder / "top.so"]).stdout
    [finding] = ask("explain", folder / "top.so")["findings"]
    assert "`gone`" in finding["title"] and "sX" not in str(finding)
