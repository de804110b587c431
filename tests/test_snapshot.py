"""A snapshot gives the answer that its machine gave, and holds nothing that it should not."""

import json
import os
import re
import resource
import shlex

import pytest

from harness.building import make
from harness.cases import build, diagnose
from harness.machine import CHECKOUT, PLAIN_ENV, empty_folder, fresh_folder, run
from harness.product import LDCUDA, ask, ldcuda, loaded_paths, proven_fixes

CASES = CHECKOUT / "fixtures/cases"
STORED = CHECKOUT / "fixtures/snapshots/version-1.json"
APP = "so lib/libx.so.1 'int x(){return 0;}'; exe app 'int x(); int main(){return x();}' lib/libx.so.1"


def essence(report):
    findings = [(each["rule"], each["title"], each["fixes"]) for each in report["findings"]]
    return report["verdict"], findings, loaded_paths(report)


def case_parameters():
    """A sample runs always, and all of them under --field."""
    scripts = [each for area in ("load", "cuda", "macho", "python") for each in sorted((CASES / area).glob("*.sh"))]
    return [
        pytest.param(each, id=f"{each.parent.name}/{each.stem}", marks=[pytest.mark.field] if number % 3 else [])
        for number, each in enumerate(scripts)
    ]


@pytest.mark.parametrize("script", case_parameters())
def test_a_snapshot_answers_as_the_machine_did(script, folder):
    case = build(script, folder)
    verb, _, rest = case.field["ask"].partition(" ")
    if verb not in ("explain", "tree", "doctor") or "--verify" in rest:
        pytest.skip("the case runs a command")
    live = diagnose(case)
    with fresh_folder("kept-") as kept:
        done = case.shell(f"exec {shlex.quote(str(LDCUDA))} snapshot -o - {rest}")
        assert done.returncode == 0, done.stderr
        (kept / "machine.json").write_text(done.stdout)
        empty_folder(folder)
        # A package without extension modules leaves no target behind, so it is named again.
        named = [] if json.loads(done.stdout).get("targets") else re.findall(r"--module \S+", rest)
        assert essence(ask(verb, "--snapshot", kept / "machine.json", *" ".join(named).split())) == essence(live)


def test_a_stored_snapshot_of_version_1_still_opens():
    report = ask("explain", "--snapshot", STORED)
    assert [finding["rule"] for finding in report["findings"]] == ["runpath-not-inherited"]
    assert proven_fixes(report["findings"][0])
    assert ask("explain", "--snapshot", STORED, "--env", "LD_LIBRARY_PATH=/app/lib")["verdict"] == "ok"


def test_added_keys_and_an_editor_s_changes_do_no_harm(folder):
    stored = json.loads(STORED.read_text())
    for part in (stored, stored["machine"], *stored["images"], *stored["folders"].values(), *stored["traits"]):
        part["added_later"] = {"a": [1, "}"]}
    text = "\ufeff" + json.dumps(stored, indent=2, sort_keys=True).replace("\n", "\r\n")
    (folder / "saved.json").write_bytes(text.encode())
    saved, original = (ask("explain", "--snapshot", each) for each in (folder / "saved.json", STORED))
    assert essence(saved) == essence(original)
    assert len(ask("diff", folder / "saved.json", STORED, STORED)["groups"]) == 1


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"version": 1', '"version": 2', 1), "newer ldcuda"),
        (lambda text: text.replace('"image":0', '"image":9999'), "damaged"),
        (lambda text: text.replace('"needs":[', '"needs":[7,'), "damaged"),
        (lambda text: text.replace('"symbols": [', '"symbols": [], "old": ['), "damaged"),
        (lambda text: text.replace('"machine": {', '"machine": {;'), "damaged"),
        (lambda _: '{"schema": 1}', "no snapshot"),
        (lambda _: "", "empty"),
    ],
)
def test_a_bad_snapshot_gets_a_clear_message(folder, spoil, words):
    (folder / "bad.json").write_text(spoil(STORED.read_text()))
    done = ldcuda("explain", "--snapshot", folder / "bad.json")
    assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True), done.stderr


def test_what_was_not_recorded_is_a_gap(folder):
    make(folder, APP + "; mkdir -p a/b/c/d/e/f; mv lib a/b/c/d/e/f")
    ldcuda("snapshot", "-o", "s.json", "app", cwd=folder)
    report = ask("explain", "--snapshot", folder / "s.json", "--env", f"LD_LIBRARY_PATH={folder}/a/b/c/d/e/f/lib")
    assert (report["verdict"], report["findings"]) == ("unknown", [])
    assert "not recorded" in ldcuda("explain", "--snapshot", folder / "s.json", "/usr/bin/tsort").stderr


def test_secrets_and_contents_stay_out(folder):
    make(folder, APP + "; exe other 'char *s = \"hunter0\"; int main(){return 0;}'")
    (folder / ".bashrc").write_text(f"export API=hunter1\nexport LD_LIBRARY_PATH={folder}/lib # hunter2\n")
    (folder / "hunter3.pdf").write_text("hunter4")
    (folder / "script").write_text("#!/bin/sh\necho hunter5\n")
    secrets = {"HF_TOKEN": "hunter6", "DB_PATH": "u:hunter7@db", "CFLAGS": "-DP=hunter8 -I/x", "OTHER": "hunter9"}
    env = PLAIN_ENV | secrets | {"HOME": str(folder), "LD_LIBARY_PATH": "/typo"}
    text = ldcuda("snapshot", "-o", "-", "app", "other", "script", env=env, cwd=folder).stdout
    assert "hunter" not in text
    assert json.loads(text)["machine"]["variables"]["LD_LIBARY_PATH"] == "/typo"
    assert len(text) < 1 << 20


def test_a_name_that_is_no_utf8_survives(folder):
    odd = folder / os.fsdecode(b"caf\xe9")
    odd.mkdir()
    make(odd, APP)
    ldcuda("snapshot", "-o", folder / "s.json", odd / "app")
    assert essence(ask("explain", "--snapshot", folder / "s.json")) == essence(ask("explain", odd / "app"))


def test_it_is_written_whole_or_not_at_all(folder):
    make(folder, APP)
    (folder / "s.json").write_text("{}")
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "too large" in ldcuda("snapshot", "-o", "s.json", cwd=folder, preexec_fn=little_room).stderr
    assert "left as it is" in ldcuda("snapshot", "-o", "app", cwd=folder).stderr
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before


@pytest.mark.parametrize("command", [["fix", "--yes"], ["verify"], ["explain", "--verify"]])
def test_nothing_is_changed_or_run_for_a_recorded_machine(command):
    done = ldcuda(*command, "--snapshot", STORED, *([] if command == ["verify"] else ["/app/serve"]))
    assert (done.returncode, "--snapshot" in done.stderr) == (2, True)


def test_writing_a_snapshot_keeps_a_log_and_a_private_mode(folder):
    script = (
        'echo kept >log; "$0" snapshot -o /dev/fd/3 3>>log; : >old.json; chmod 600 old.json; "$0" snapshot -o old.json'
    )
    assert run(["sh", "-ec", script, LDCUDA], cwd=folder).returncode == 0
    assert (folder / "log").read_text().startswith("kept\n{")
    assert (folder / "old.json").stat().st_mode & 0o777 == 0o600
