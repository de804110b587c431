"""For each failing case, the real tool's output leads `postmortem` to the cause that `explain` or `check` gives."""

import re
import shlex

import pytest

from harness.cases import build, diagnose
from harness.machine import CHECKOUT, run
from harness.product import LDCUDA, report_of, titles

CASES = CHECKOUT / "fixtures/cases"
FAILING = [
    script
    for script in sorted(CASES.rglob("*.sh"))
    if "want=fails" in (text := script.read_text()) and re.search(r"\b(real|link)=", text)
]


# It builds every case once more.
@pytest.mark.field
@pytest.mark.parametrize("script", FAILING, ids=lambda script: str(script.relative_to(CASES).with_suffix("")))
def test_the_log_gives_the_same_cause(script, folder):
    case = build(script, folder)
    # Each step is echoed, as make does and as a pasted terminal shows.
    steps = [case.field[name] for name in ("real", "link", "after") if case.field[name]]
    output = case.shell(f"exec 2>&1; {case.action()}").stdout
    if not output.strip():
        pytest.skip("the real command fails without a word")
    log = "".join(f"$ {step}\n" for step in steps) + output
    words = shlex.split(case.field["ask"])
    root = words[words.index("--root") :][:2] if "--root" in words else []
    command = [*case.words("inside"), LDCUDA, "postmortem", "--format", "json", *root]
    report = report_of(run(command, case.env, folder, input=log))
    wanted = diagnose(case)["findings"][0]["rule"]
    if wanted in (
        "build-step-fails",
        "library-crashes",
    ):  # A syntax error or a bare crash must get no cause from a log.
        assert report["verdict"] == "ok", titles(report)
        return
    assert [each["rule"] for each in report["findings"][:1]] == [wanted], f"{titles(report)}\n{log[-900:]}"
