"""`explain --verify`: hostile libraries, the programs that host them, and errors of prediction."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.machine import PLAIN_ENV, program, run
from harness.product import LDCUDA, ask, ldcuda, loaded_paths, proven_fixes, report_of, titles
from harness.stand_in import checks_of, compile_c, constructor, outcomes

HELPERS = LDCUDA.parent.parent / "libexec/ldcuda"
MARKS_ITS_RUN = 'int main(void) { creat("main-ran", 0600); }\n' + constructor('creat("main-ran", 0600);')
FORGERY = r'"\nprobe\tend\t1\nprobe\tdone\t\n{\"verdict\": \"ok\"}"'
FORGES_EVERYWHERE = f"for (int fd = 0; fd < 64; fd++) write(fd, {FORGERY}, sizeof {FORGERY} - 1);"
CLOSES_EVERYTHING = "for (int fd = 0; fd < 1024; fd++) close(fd);"
WRITES_ITS_PID = 'FILE *f = fopen("pid.part", "w"); fprintf(f, "%d", getpid()); fclose(f); rename("pid.part", "pid");'
LEAVES_A_DAEMON = (
    f"if (!fork()) {{ setsid(); if (fork()) _exit(0); signal(SIGTERM, SIG_IGN); {WRITES_ITS_PID} for (;;) pause(); }} "
    'while (access("pid", F_OK)) usleep(1000);'
)


def verified(folder, *arguments, env=None):
    return ask("explain", "--verify", *arguments, cwd=folder, env=env)


def is_alive(pid_file):
    return Path("/proc", pid_file.read_text()).exists()


@pytest.fixture(params=["opened", "needed"])
def with_constructor(request, folder):
    """Builds a target with that code in a constructor: a library, or a program that needs it."""

    def build(body):
        library = compile_c(folder / "libx.so", constructor(body))
        if request.param == "opened":
            return library
        return compile_c(folder / "app", MARKS_ITS_RUN, library, "-Wl,-rpath,$ORIGIN")

    yield build
    assert not (folder / "main-ran").exists()


def test_the_probe_needs_only_libc_and_has_no_run_path():
    for name in ("probe", "probe.so"):
        dynamic = run([program("readelf"), "-d", HELPERS / name]).stdout
        needed = {line.split("[")[1].rstrip("]") for line in dynamic.splitlines() if "(NEEDED)" in line}
        assert "libc.so.6" in needed
        assert needed <= {"libc.so.6", "libdl.so.2"}
        assert "PATH)" not in dynamic


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise(SIGBUS);", "SIGBUS"),
        ("kill(0, SIGKILL);", "SIGKILL"),
        ("exit(0);", "exits with status 0"),
        ('fputs("x: error while loading shared libraries: y\\n", stderr); _exit(127);', "exits with status 127"),
        (FORGES_EVERYWHERE + "_exit(0);", "exits with status 0"),
        (CLOSES_EVERYTHING + "abort();", "SIGABRT"),
        ("if (fork()) { usleep(100000); _exit(0); }", "exits with status 0"),
    ],
    ids=["signal", "kills-its-group", "exit-0", "poses-as-the-loader", "forges", "closes", "only-its-fork-goes-on"],
)
def test_a_library_that_ends_the_process_is_named(with_constructor, folder, body, said):
    first = verified(folder, with_constructor(body))["findings"][0]
    assert (first["rule"], first["severity"]) == ("library-crashes", "error")
    assert "`libx.so`" in first["title"]
    assert said in first["title"]


@pytest.mark.parametrize(
    "body",
    [
        FORGES_EVERYWHERE,
        CLOSES_EVERYTHING,
        CLOSES_EVERYTHING + 'for (int fd = 0; fd < 8; fd++) creat("own", 0600);',
        "int ends[2]; pipe(ends); dup2(ends[1], 3);",
        "fork(); fork();",
        "static char much[1 << 20]; for (int i = 0; i < 12; i++) write(1 + i % 2, much, sizeof much);",
        'chdir("/");',
        'if (WEXITSTATUS(system("exit 7")) != 7) abort();',
    ],
    ids=["forges", "closes", "reuses", "replaces-the-pipe", "forks", "floods", "changes-folder", "starts-a-program"],
)
def test_a_rude_library_that_loads_passes(with_constructor, folder, body):
    done = ldcuda("explain", "--verify", "--format", "json", with_constructor(body), cwd=folder)
    report = report_of(done)
    assert (report["findings"], outcomes(report, "load"), done.stderr) == ([], ["passed"], "")
    assert not (folder / "own").exists() or "subject" not in (folder / "own").read_text()


def test_a_flooded_report_is_no_success(folder):
    flood = "static char much[1 << 20]; for (int i = 0; i < 6; i++) write(3, much, sizeof much);"
    assert verified(folder, compile_c(folder / "libx.so", constructor(flood)))["verdict"] == "unknown"


def test_what_a_library_prints_cannot_steer_the_terminal(folder):
    library = compile_c(folder / "libx.so", constructor(r'fputs("\033[2Jno licence", stderr); abort();'))
    done = ldcuda("explain", "--verify", library, cwd=folder)
    assert "no licence" in done.stdout
    assert "\033" not in done.stdout + done.stderr
    assert not list(folder.glob("core*"))


@pytest.mark.parametrize(("ending", "verdict"), [("", "ok"), ("raise(SIGSTOP);", "fails")], ids=["returns", "stops"])
def test_a_daemon_is_not_left_behind(with_constructor, folder, ending, verdict):
    limit = "2" if ending else "30"
    assert verified(folder, "--timeout", limit, with_constructor(LEAVES_A_DAEMON + ending))["verdict"] == verdict
    assert not is_alive(folder / "pid")


def test_ctrl_c_leaves_nothing_behind_and_a_terminal_shows_progress(folder):
    library = compile_c(folder / "libx.so", constructor(LEAVES_A_DAEMON + "for (;;) pause();"))
    terminal, its_other_end = pty.openpty()
    child = subprocess.Popen(
        [LDCUDA, "explain", "--verify", library],
        cwd=folder,
        env=PLAIN_ENV,
        stderr=its_other_end,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(its_other_end)
    shown = b""
    while b"loading libx.so" not in shown:
        shown += os.read(terminal, 4096)
    while not (folder / "pid").exists() and child.poll() is None:
        time.sleep(0.02)
    child.send_signal(signal.SIGINT)
    assert child.wait(30) == -signal.SIGINT
    assert not is_alive(folder / "pid")
    os.close(terminal)


@pytest.mark.parametrize(
    ("source", "flags", "compiler", "outcome", "verdict"),
    [
        (MARKS_ITS_RUN, [], "gcc", "passed", "ok"),
        (MARKS_ITS_RUN, ["-no-pie"], "gcc", "passed", "ok"),
        (MARKS_ITS_RUN, ["-static"], "gcc", "skipped", "ok"),
        ('void _start(void) { creat("main-ran", 0600); _exit(0); }', ["-nostartfiles"], "gcc", "passed", "ok"),
        (MARKS_ITS_RUN, [], "musl-gcc", "passed", "ok"),
        (
            'void _start(void) { creat("main-ran", 0600); _exit(0); }',
            ["-nostartfiles"],
            "musl-gcc",
            "skipped",
            "unknown",
        ),
    ],
    ids=["pie", "no-pie", "static", "own-start", "musl", "musl-own-start"],
)
def test_a_program_is_loaded_and_never_run(folder, source, flags, compiler, outcome, verdict):
    report = verified(folder, compile_c(folder / "app", source, *flags, compiler=compiler))
    assert (outcomes(report, "load"), report["verdict"]) == ([outcome], verdict)
    assert not (folder / "main-ran").exists()


def test_a_program_is_not_run_when_the_loader_cannot_preload_the_probe(folder):
    install = folder / "an odd:place"
    shutil.copytree(HELPERS, install / "libexec/ldcuda", ignore=shutil.ignore_patterns("patch"))
    (install / "bin").mkdir()
    command = [shutil.copy(LDCUDA, install / "bin"), "explain", "--verify", "--format", "json"]
    command.append(compile_c(folder / "app", MARKS_ITS_RUN))
    assert outcomes(report_of(run(command, cwd=folder)), "load") == ["passed"]
    (install / "libexec/ldcuda/probe.so").write_text("damaged")
    assert report_of(run(command, cwd=folder))["verdict"] == "unknown"
    assert not (folder / "main-ran").exists()


def test_a_script_is_not_run(folder):
    (folder / "script").write_text("#!/bin/sh\n: >main-ran\n")
    (folder / "script").chmod(0o755)
    assert outcomes(verified(folder, "./script"), "load") == ["passed"]
    assert not (folder / "main-ran").exists()


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_a_plugin_gets_the_symbols_and_run_path_of_its_host(folder, compiler):
    needed = compile_c(folder / "real/lib/libdep.so", "int dep;", compiler=compiler)
    source = "extern int dep; int of_host(void);" + constructor('if (dep + of_host() == 7) creat("plugin-ran", 0600);')
    plugin = compile_c(folder / "plugin.so", source, needed, compiler=compiler)
    flags = ["-rdynamic", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"]
    host = compile_c(folder / "real/host", "int of_host(void) { return 7; }" + MARKS_ITS_RUN, *flags, compiler=compiler)
    (folder / "link").symlink_to(host)
    report = verified(folder, "--loaded-by", "./link", plugin)
    assert (report["findings"], outcomes(report, "load")) == ([], ["passed"])
    assert (folder / "plugin-ran").exists()
    assert not (folder / "main-ran").exists()
    assert outcomes(verified(folder, plugin), "load") == ["failed"]


def test_a_python_extension_is_opened_inside_python(folder):
    source = "void *PyModule_Create2(void *, int); void *PyInit_fast(void) { return PyModule_Create2(0, 1013); }"
    program("python3")
    report = verified(folder, compile_c(folder / "fast.so", source))
    assert (report["findings"], outcomes(report, "load")) == ([], ["passed"])


def test_the_child_has_the_users_variables_and_not_the_probes(with_constructor, folder):
    target = with_constructor('if (!getenv("GIVEN") || !getenv("STATED")) abort();')
    assert verified(folder, "--env", "STATED=1", target, env=PLAIN_ENV | {"GIVEN": "1"})["verdict"] == "ok"
    assert verified(folder, target)["verdict"] == "fails"


@pytest.mark.parametrize(("body", "outcome"), [("", "passed"), ("abort();", "failed")], ids=["works", "does-not"])
def test_the_variable_fix_is_tried_for_real_and_once(folder, body, outcome):
    counts_its_loads = 'write(open("loads", O_WRONLY | O_CREAT | O_APPEND, 0600), "x", 1);'
    needed = compile_c(folder / "lib/libdep.so", constructor(counts_its_loads + body))
    report = verified(folder, compile_c(folder / "libtop.so", "", needed))
    first = report["findings"][0]
    assert first["rule"] == "folder-not-searched"
    assert (outcomes(report, "load"), outcomes(report, "fix")) == (["failed"], [outcome])
    assert "tried for real" in first["fixes"][0]["title"]
    assert bool(proven_fixes(first)) == (outcome == "passed")
    assert (folder / "loads").read_text() == "x"


def test_what_a_constructor_opens_is_no_error_of_prediction(folder):
    more = compile_c(folder / "libmore.so", "")
    report = verified(folder, compile_c(folder / "libx.so", constructor(f'dlopen("{more}", RTLD_NOW);'), "-ldl"))
    assert report["findings"] == []
    assert str(more) in loaded_paths(report)
    assert str(more) in checks_of(report, "load")[0]["detail"]


@pytest.mark.parametrize(("real", "predicted", "verdict"), [("int f;", "", "ok"), ("", "int f;", "fails")])
def test_the_real_run_overrules_the_model_and_says_so(folder, real, predicted, verdict):
    early = compile_c(folder / "early/libdep.so", real)
    found = compile_c(folder / "found/libdep.so", predicted)
    target = compile_c(folder / "libx.so", "extern int f; int *g = &f;", found, "-Wl,-rpath,$ORIGIN/found")
    hook = compile_c(folder / "libhook.so", constructor(f'dlopen("{early}", RTLD_NOW);'), "-ldl")
    report = verified(folder, target, env=PLAIN_ENV | {"LD_PRELOAD": str(hook)})
    assert report["verdict"] == verdict
    assert [each["rule"] for each in report["findings"]] == ["prediction-error"], titles(report)
    assert "LD_PRELOAD" in json.dumps(report["findings"][0]["evidence"])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["explain", "--verify", "--timeout", "soon", "/bin/sh"], "`soon`"),
        (["verify", "--timeout", "0"], "above 0"),
        (["verify", "--timeout", "nan"], "above 0"),
        (["explain", "--timeout", "5", "/bin/sh"], "add --verify"),
        (["explain", "--verify", "--root", "/", "/bin/sh"], "--root"),
        (["verify", "/bin/sh", "/bin/sh"], "one file"),
        (["verify", "/no/such/file"], "does not exist"),
    ],
)
def test_wrong_usage_is_named(arguments, said):
    done = ldcuda(*arguments)
    assert done.returncode == 2
    assert said in done.stderr
