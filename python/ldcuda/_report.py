"""The report of docs/report.schema.json, with types."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Fix:
    title: str
    status: Literal["proven", "suggested"]
    shell: str | None


@dataclass(frozen=True)
class Finding:
    rule: str
    family: str
    severity: Literal["error", "warning", "note"]
    title: str
    evidence: tuple[str, ...]
    fixes: tuple[Fix, ...]


def _shown(line: str) -> str:
    """Names come from files, so a control code in one must not reach a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


@dataclass(frozen=True)
class Report:
    verdict: Literal["ok", "fails", "unknown"]
    findings: tuple[Finding, ...]
    objects: tuple[str, ...]
    raw: dict[str, Any]
    """Every field, as the JSON has it."""

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> Report:
        findings = tuple(
            Finding(
                each["rule"],
                each["family"],
                each["severity"],
                each["title"],
                tuple(each["evidence"]),
                tuple(Fix(fix["title"], fix["status"], fix.get("shell")) for fix in each["fixes"]),
            )
            for each in raw["findings"]
        )
        return cls(raw["verdict"], findings, tuple(each["path"] for each in raw["objects"]), raw)

    def __str__(self) -> str:
        lines: list[str] = []
        for finding in self.findings:
            lines.append(f"{finding.severity}[{finding.rule}]: {finding.title}")
            lines += [f">>> {line}" for line in finding.evidence]
            for fix in finding.fixes:
                lines.append(f"fix ({fix.status}): {fix.title}")
                lines += [f"    {line}" for line in (fix.shell or "").splitlines()]
        lines += [f"gap: {gap['subject']} {gap['reason']}" for gap in self.raw["gaps"]]
        if self.verdict == "ok":
            lines.append(f"ok: {self.raw['summary']}")
        return "\n".join(map(_shown, lines))
