"""Bad input and wrong usage get a short answer that says what is wrong, at once."""

from __future__ import annotations

import os
import shutil
import socket
from pathlib import Path

import pytest

from harness.machine import PLAIN_ENV, Unavailable, program, run
from harness.product import LDCUDA, ask, ldcuda, report_of, titles

VERBS = ("explain", "tree")
NOBODY = 65534


def assert_refused(done, *words: str) -> None:
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert all(word.lower() in done.stderr.lower() for word in words), done.stderr


def says_one_of(text: str, phrases: tuple[str, ...]) -> bool:
    return any(phrase.lower() in text.lower() for phrase in phrases)


def make_socket(path: Path) -> None:
    with socket.socket(socket.AF_UNIX) as endpoint:
        endpoint.bind(str(path))


NOT_FILES = {
    "missing": (lambda path: None, ("no such file", "does not exist")),
    "folder": (Path.mkdir, ("folder", "directory")),
    "fifo": (os.mkfifo, ("FIFO", "pipe")),
    "socket": (make_socket, ("socket",)),
    "device": (lambda path: path.symlink_to("/dev/zero"), ("device",)),
}


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("kind", NOT_FILES)
def test_what_is_no_file_is_refused_in_one_line(verb, kind, folder):
    make, phrases = NOT_FILES[kind]
    make(folder / "target")
    done = ldcuda(verb, "./target", cwd=folder, timeout=10)
    assert_refused(done, "target")
    assert says_one_of(done.stderr, phrases), done.stderr


def start_of_a_program(length: int) -> bytes:
    return Path(program("ls")).read_bytes()[:length]


CUT_SHORT = ("truncated", "cut ", "too short")
NOT_BINARIES = {
    "empty": (lambda: b"", ("empty",)),
    "cut in its header": (lambda: start_of_a_program(30), CUT_SHORT),
    "cut in its program headers": (lambda: start_of_a_program(100), CUT_SHORT),
    "cut in its code": (lambda: start_of_a_program(20000), CUT_SHORT),
    "text": (lambda: b"These are the release notes.\n" * 9, ("text",)),
    "noise": (lambda: bytes(range(256)) * 9, ("no known binary format",)),
}


@pytest.mark.parametrize("kind", NOT_BINARIES)
def test_a_file_that_is_no_usable_binary_is_one_finding(kind, folder):
    content, phrases = NOT_BINARIES[kind]
    (folder / "libx.so").write_bytes(content())
    report = ask("explain", "./libx.so", cwd=folder)
    assert report["verdict"] == "fails"
    assert len(report["findings"]) == 1, titles(report)
    assert says_one_of(report["findings"][0]["title"], phrases), titles(report)
    text = ldcuda("explain", "./libx.so", cwd=folder)
    assert text.returncode == 1
    assert report["findings"][0]["title"] in text.stdout


@pytest.mark.parametrize(
    ("arguments", "mention"),
    [
        (["explian", "/bin/sh"], "explain"),
        (["tre", "/bin/sh"], "tree"),
        (["explain", "--fromat", "json", "/bin/sh"], "--format"),
        (["explain", "--loaded_by", "/bin/sh", "/bin/sh"], "--loaded-by"),
        (["explain", "--format", "yaml", "/bin/sh"], "json"),
        (["explain", "--env", "NO_VALUE", "/bin/sh"], "NO_VALUE"),
        (["explain", "/bin/sh", "--root"], "--root"),
        (["explain", "--root", "./absent", "/bin/sh"], "absent"),
        (["explain", "--loaded-by", "./absent", "/bin/sh"], "absent"),
        (["explain"], "program or library"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_wrong_usage_names_the_mistake_or_the_nearest_right_word(arguments, mention, folder):
    assert_refused(ldcuda(*arguments, cwd=folder), mention)


def test_help_lists_the_verbs():
    done = ldcuda("--help")
    assert done.returncode == 0
    assert all(verb in done.stdout for verb in VERBS)


def test_no_argument_is_wrong_usage():
    done = ldcuda()
    assert done.returncode == 2
    assert "explain" in done.stderr


def test_a_healthy_file_gets_one_line():
    done = ldcuda("explain", program("ls"))
    assert (done.returncode, len(done.stdout.splitlines()), done.stderr) == (0, 1, ""), done.stdout


def test_a_script_is_judged_by_its_interpreter(folder):
    for name, interpreter in (("sound", "/bin/sh"), ("broken", folder / "absent")):
        (folder / name).write_text(f"#!{interpreter}\n")
        (folder / name).chmod(0o755)
    assert ask("explain", folder / "sound")["verdict"] == "ok"
    assert "absent" in titles(ask("explain", folder / "broken"))[0]


def test_an_unreadable_folder_is_a_stated_gap(folder):
    build = f"{program('gcc')} -x c - -Wl,--no-as-needed"
    script = f"""mkdir locked; echo | {build} -shared -o locked/libhidden.so
        echo 'int main(){{}}' | {build} -o app -Llocked -lhidden -Wl,-rpath,{folder}/locked"""
    assert run(["sh", "-ec", script], cwd=folder).returncode == 0
    shutil.copy(LDCUDA, folder / "ldcuda")  # The checkout may be closed to other users.
    folder.chmod(0o755)
    (folder / "locked").chmod(0)
    as_user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    try:
        done = run([folder / "ldcuda", "explain", "--format", "json", "./app"], PLAIN_ENV, folder, **as_user)
    except (PermissionError, ValueError) as why:
        raise Unavailable(f"needs a user other than root: {why}") from None
    report = report_of(done)
    assert report["verdict"] != "ok"
    assert any("locked" in str(gap) for gap in report["gaps"]), report
