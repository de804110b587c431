"""diff of two environments, whose fix is really applied, and of a fleet."""

import json

from harness.building import make, shell_with
from harness.machine import PATH, PLAIN_ENV, run
from harness.product import ask, ldcuda, proven_fixes, with_severity

# Like the real one, this nvcc works only if nvcc.profile lies beside the path that it was started by.
TOOLKIT = """mkdir -p cuda/bin links; : >cuda/bin/nvcc.profile; ln -s ../cuda/bin/nvcc links/nvcc
printf '#!/bin/sh\\ntest -e "$0.profile"\\n' >cuda/bin/nvcc; chmod +x cuda/bin/nvcc"""
APP = """so new/libx.so.1 'int x(){return 0;}' $(versions 'V2 { x; };')
so old/libx.so.1 'int y;' $(versions 'V1 { y; };')
exe app 'int x(); int main(){return x();}' new/libx.so.1"""


def snapshot(folder, name, *targets, **variables):
    done = ldcuda("snapshot", "-o", name, *targets, env=PLAIN_ENV | variables, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / name


def works_after(fix, command, env):
    return run(["sh", "-ec", f"{fix}\n{command}"], PLAIN_ENV | env).returncode == 0


def test_a_symlink_to_nvcc_earlier_on_the_path_is_the_cause(folder):
    make(folder, TOOLKIT)
    good = {"PATH": f"{folder}/cuda/bin:{PATH}", "EDITOR": "vi"}
    bad = {"PATH": f"{folder}/links:{good['PATH']}:/nowhere", "PAGER": "less"}
    assert (works_after(":", "nvcc", good), works_after(":", "nvcc", bad)) == (True, False)
    with shell_with(good) as first, shell_with(bad) as second:
        report = ask("diff", f"pid:{first}", f"pid:{second}")
        assert ask("diff", f"pid:{first}", f"pid:{first}")["findings"] == []
    [finding] = report["findings"]
    assert (finding["rule"], f"symlink {folder}/links/nvcc" in finding["title"]) == ("program-differs", True)
    assert works_after(proven_fixes(finding)[0]["shell"], "nvcc", bad)


def test_the_one_element_that_matters_is_taken_off(folder):
    make(folder, APP)
    bad = {"LD_LIBRARY_PATH": f"/opt/other:{folder}/old:{folder}/new"}
    pair = snapshot(folder, "a.json", "app", LD_LIBRARY_PATH=f"{folder}/new"), snapshot(folder, "b.json", "app", **bad)
    [finding] = ask("diff", *pair)["findings"]
    fix = proven_fixes(finding)[0]
    assert (finding["rule"], fix["title"]) == ("library-differs", f"take {folder}/old off LD_LIBRARY_PATH")
    assert works_after(fix["shell"], folder / "app", bad)


def test_a_change_that_cannot_work_there_is_not_proven(folder):
    make(folder, APP)
    first = snapshot(folder, "a.json", "app", LD_LIBRARY_PATH=f"{folder}/new")
    (folder / "new/libx.so.1").unlink()
    report = ask("diff", first, snapshot(folder, "b.json", "app"))
    assert "libx.so.1 is not found" in report["findings"][0]["title"]
    assert not any(proven_fixes(finding) for finding in report["findings"])


def test_processes_are_compared_on_a_file(folder):
    make(folder, APP)
    with shell_with({"LD_LIBRARY_PATH": f"{folder}/new"}) as first, shell_with({}) as second:
        report = ask("diff", "--file", folder / "app", f"pid:{first}", f"pid:{second}")
    assert works_after(proven_fixes(report["findings"][0])[0]["shell"], folder / "app", {})


def test_hidden_gpus_are_an_error_and_a_build_setting_is_a_warning(folder):
    pair = (
        snapshot(folder, "a.json", CUDA_VISIBLE_DEVICES="3"),
        snapshot(folder, "b.json", CUDA_VISIBLE_DEVICES="", CC="x"),
    )
    found = [(each["rule"], each["severity"]) for each in ask("diff", *pair)["findings"]]
    assert found == [("driver-differs", "error"), ("setting-differs", "warning")]


def test_a_fleet_is_grouped_and_the_odd_nodes_are_shown(folder):
    make(folder, APP + "; mkdir nodes")
    usual = json.loads(snapshot(folder, "a.json", "app", LD_LIBRARY_PATH=f"{folder}/new").read_text())
    for number in range(6):
        (folder / f"nodes/{number}.json").write_text(json.dumps(usual | {"host": f"node{number}"}))
    assert ask("diff", folder / "nodes")["verdict"] == "ok"
    odd = snapshot(folder, "nodes/117.json", "app", LD_LIBRARY_PATH=f"{folder}/old")
    (folder / "nodes/cut.json").write_text(json.dumps(usual)[:5000])
    report = ask("diff", folder / "nodes")
    assert ([len(group["members"]) for group in report["groups"]], report["groups"][1]["members"]) == (
        [6, 1],
        [str(odd)],
    )
    assert [finding["rule"] for finding in with_severity(report, "error")] == ["odd-machine"]
    assert any(f"{folder}/old/libx.so.1" in line for line in report["groups"][1]["differences"])
    assert "cut short" in report["gaps"][0]["reason"]


def test_another_driver_is_named(folder):
    pair = [snapshot(folder, f"{each}.json", "--driver", each, "--gpu", "sm_90") for each in ("580.65.06", "535.54.03")]
    [finding] = ask("diff", *pair)["findings"]
    assert (finding["rule"], "535.54.03" in finding["title"]) == ("driver-differs", True)
