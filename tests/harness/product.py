"""Asks the ldcuda under test, and holds every report to the contract that all verbs share."""

from __future__ import annotations

import functools
import json
import os
import subprocess
from pathlib import Path

import jsonschema

from harness.machine import CHECKOUT, run

LDCUDA = Path(os.environ.get("LDCUDA") or CHECKOUT / "build/bin/ldcuda").absolute()
SCHEMA = CHECKOUT / "docs/report.schema.json"
EXIT_CODES = {"ok": 0, "fails": 1, "unknown": 2}


def ldcuda(*arguments, **options) -> subprocess.CompletedProcess[str]:
    return run([LDCUDA, *arguments], **options)


def ask(verb: str, *arguments, **options) -> dict:
    return report_of(ldcuda(verb, "--format", "json", *arguments, **options))


@functools.cache
def validator():
    return jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))


def report_of(done: subprocess.CompletedProcess[str]) -> dict:
    try:
        report = json.loads(done.stdout)
    except ValueError:
        raise AssertionError(f"no JSON (exit {done.returncode}): {done.stderr.strip()[-400:]}") from None
    if error := jsonschema.exceptions.best_match(validator().iter_errors(report)):
        raise AssertionError(f"the report breaks its schema at {error.json_path}: {error.message[:300]}")
    verdict = report["verdict"]
    assert done.returncode == EXIT_CODES[verdict], f"verdict {verdict} with exit {done.returncode}"
    assert (verdict == "fails") == bool(with_severity(report, "error")), f"verdict {verdict}: {titles(report)}"
    return report


def with_severity(report: dict, *severities: str) -> list[dict]:
    return [finding for finding in report["findings"] if finding["severity"] in severities]


def titles(report: dict) -> list[str]:
    return [f"{each['severity']}[{each['rule']}]: {each['title']}" for each in report["findings"]]


def proven_fixes(finding: dict) -> list[dict]:
    return [fix for fix in finding["fixes"] if fix["status"] == "proven"]


def loaded_paths(report: dict) -> list[str]:
    return [each["path"] for each in report["objects"]]
