"""--pid, held against what the process itself gets from dlopen."""

import os
import subprocess

import pytest

from harness.building import make, running, shell_with
from harness.machine import PLAIN_ENV, Unavailable, can_use_bwrap, program, run
from harness.product import LDCUDA, ask, ldcuda, loaded_paths

# Opens its arguments, and waits.
HOLDER = r"""exe holder '#include <dlfcn.h>
#include <stdio.h>
int main(int n, char **v) {
  for (int i = 1; i < n; ++i) if (!dlopen(v[i], RTLD_NOW)) return 1;
  puts("ready"); fflush(stdout); getchar(); return 0; }'
so old/libdep.so.1 'int first(){return 0;}'
so new/libdep.so.1 'int first(){return 0;} int second(){return 0;}'
"""
PLUGIN = "so libplugin.so 'int second(); int f(){return second();}' new/libdep.so.1 "


def test_the_variables_and_folder_are_the_process_s(folder):
    make(folder, HOLDER + PLUGIN)
    with shell_with({"LD_LIBRARY_PATH": "new"}, folder) as pid:
        assert str(folder / "new/libdep.so.1") in loaded_paths(ask("explain", "--pid", pid, "libplugin.so"))
    with shell_with({}, folder) as pid:
        env = PLAIN_ENV | {"LD_LIBRARY_PATH": str(folder / "new")}
        report = ask("explain", "--pid", pid, folder / "libplugin.so", env=env)
    assert report["verdict"] == "fails"
    assert any("start it again" in fix["title"] for fix in report["findings"][0]["fixes"])


def test_a_library_that_is_loaded_already_beats_the_run_path(folder):
    make(folder, HOLDER + PLUGIN + "$(runpath $HERE/new)")
    old, plugin = folder / "old/libdep.so.1", folder / "libplugin.so"
    assert run([folder / "holder", plugin]).returncode == 0
    assert run([folder / "holder", old, plugin]).returncode == 1
    with running([folder / "holder", old]) as pid:
        report = ask("explain", "--pid", pid, plugin)
        ldcuda("snapshot", "-o", folder / "process.json", "--pid", pid, plugin)
    assert (report["verdict"], str(old) in loaded_paths(report)) == ("fails", True)
    assert ask("explain", "--snapshot", folder / "process.json")["findings"] == report["findings"]


def test_a_symbol_that_hangs_on_rtld_global_is_unknown(folder):
    make(folder, HOLDER + "so libplugin.so 'int second(); int f(){return second();}'")
    with running([folder / "holder", folder / "new/libdep.so.1"]) as pid:
        report = ask("explain", "--pid", pid, folder / "libplugin.so")
    assert (report["verdict"], "RTLD_GLOBAL" in report["gaps"][0]["reason"]) == ("unknown", True)


def test_a_library_that_was_replaced_is_not_taken_for_the_new_one(folder):
    make(folder, HOLDER + PLUGIN + "$(runpath $HERE/old)")
    with running([folder / "holder", folder / "old/libdep.so.1"]) as pid:
        os.replace(folder / "new/libdep.so.1", folder / "old/libdep.so.1")
        report = ask("explain", "--pid", pid, folder / "libplugin.so")
    # Only a privileged user can still read the old file.
    assert report["verdict"] == "fails" or "deleted or replaced" in report["gaps"][0]["reason"]


def test_a_process_in_a_container_is_judged_by_its_own_files(folder):
    if not can_use_bwrap():
        raise Unavailable("needs bwrap")
    make(folder, HOLDER + PLUGIN + "$(runpath $HERE/old)")
    inside = [program("bwrap"), "--dev-bind", "/", "/", "--bind", folder / "new", folder / "old"]
    with running([*inside, "/bin/sh", "-c", f"echo $$ >{folder}/pid; echo ready; read line"]):
        assert ask("explain", "--pid", (folder / "pid").read_text().strip(), folder / "libplugin.so")["verdict"] == "ok"
    assert ask("explain", folder / "libplugin.so")["verdict"] == "fails"


@pytest.mark.parametrize(("pid", "words"), [("4194999", "no process 4194999"), ("12x", "no process number")])
def test_a_process_that_is_not_there_is_named(pid, words):
    done = ldcuda("explain", "--pid", pid, "/bin/sh")
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_process_that_has_ended_but_is_not_collected():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert "has ended" in ldcuda("explain", "--pid", child.pid, "/bin/sh").stderr


def test_a_process_of_another_user(folder):
    if os.stat("/proc/1").st_uid != 0:
        raise Unavailable("needs a process of root's")
    folder.chmod(0o755)
    run(["cp", LDCUDA, folder])
    done = run([folder / "ldcuda", "explain", "--pid", 1, "/bin/sh"], **({"user": 65534} if os.getuid() == 0 else {}))
    assert (done.returncode, "not yours" in done.stderr) == (2, True)


def test_the_calling_shell_has_its_present_variables(folder):
    make(folder, HOLDER + PLUGIN)
    script = f"export LD_LIBRARY_PATH=new; {LDCUDA} explain --pid $$ libplugin.so; exit $?"
    assert run(["/bin/sh", "-c", script], cwd=folder).returncode == 0


def test_doctor_lists_what_is_loaded_and_flags_copies_and_deleted_files(folder):
    names = ["a/libcudart.so.12.4.127", "b/libcudart.so.12.1.105", "a/libcublas.so.12.4.5.8"]
    make(folder, HOLDER + "; ".join(f"SONAME={name[2:].split('.so')[0]}.so.12 so {name} ''" for name in names))
    with running([folder / "holder", *(folder / name for name in names)]) as pid:
        (folder / names[2]).unlink()
        report = ask("doctor", "--pid", pid)
        ldcuda("snapshot", "-o", folder / "process.json", "--pid", pid)
    assert {each["path"] for each in report["loaded"]} == {str(folder / name) for name in names}
    assert {"loaded-twice", "deleted-since-loaded"} <= {finding["rule"] for finding in report["findings"]}
    recorded = ask("doctor", "--snapshot", folder / "process.json")
    assert [recorded[key] for key in ("loaded", "installs", "findings")] == [
        report[key] for key in ("loaded", "installs", "findings")
    ]
