"""Holds ldcuda's answer for one graph against the real loader, and applies its proven fixes."""

from __future__ import annotations

import os
import shlex
import subprocess
from dataclasses import dataclass, field

from graphs.generate import generate
from graphs.graph import Graph
from harness.confinement import confined
from harness.loaders import find_loader
from harness.machine import PLAIN_ENV, empty_folder, new_folder, remove_folder, run
from harness.product import ask, loaded_paths, proven_fixes, titles

VDSO_NAMES = ("", "linux-vdso.so.1", "linux-gate.so.1")


@dataclass
class Outcome:
    loader: str
    seed: int
    loads: bool = False
    fixable: bool = False  # It fails, though a sound copy of every library is there.
    has_proven_fix: bool = False
    fixes_applied: int = 0
    disagreements: list[str] = field(default_factory=list)
    broken_fixes: list[str] = field(default_factory=list)
    first_finding: str = ""
    description: str = ""

    @property
    def faults(self) -> list[str]:
        return self.disagreements + self.broken_fixes

    @property
    def lacks_fix(self) -> bool:
        return self.fixable and not self.has_proven_fix


def environment(graph: Graph) -> dict[str, str]:
    return PLAIN_ENV | {"HOME": str(graph.folder / "work"), "LD_BIND_NOW": "1"} | graph.env


def real_paths(graph: Graph, paths: list[str]) -> list[str]:
    return [os.path.realpath(graph.cwd / path) for path in paths]


def files_listed(graph: Graph, done: subprocess.CompletedProcess[str]) -> list[str]:
    """Loaders name the program itself in different ways, or not at all, but always first."""
    libraries = [line for line in done.stdout.splitlines()[1:] if line not in VDSO_NAMES]
    return real_paths(graph, [graph.started_as, *libraries])


def said(done: subprocess.CompletedProcess[str]) -> str:
    return f"exit {done.returncode}: {(done.stderr + done.stdout).strip()[-500:]}"


def compare(graph: Graph, real: subprocess.CompletedProcess[str], report: dict) -> list[str]:
    if report["verdict"] != ("ok" if real.returncode == 0 else "fails"):
        loader_says = "loads it" if real.returncode == 0 else f"gives {said(real)}"
        return [f"the verdict is {report['verdict']} {titles(report)[:2]}, but the loader {loader_says}"]
    if real.returncode == 0:
        ours, theirs = real_paths(graph, loaded_paths(report)), files_listed(graph, real)
        if ours != theirs:
            return [f"the files differ\n  ldcuda: {ours}\n  loader: {theirs}"]
    return []


def try_fix(graph: Graph, shell: str) -> list[str]:
    """Pastes the fix into the user's shell, which was started before the variables were set, and starts the program."""
    env = environment(graph)
    exports = [f"export {name}={shlex.quote(env.pop(name))}" for name in graph.env]
    script = "\n".join([*exports, shell, shlex.join(graph.command)])
    done = run(confined(script, graph.folder), env, graph.cwd)
    empty_folder(graph.folder)
    graph.write()
    return [] if done.returncode == 0 else [f"still broken after the proven fix `{shell}`: {said(done)}"]


def examine(graph: Graph, outcome: Outcome, apply_fixes: bool) -> None:
    real = run(graph.command, environment(graph), graph.cwd)
    outcome.loads = real.returncode == 0
    outcome.fixable = not outcome.loads and graph.has_serving_copies()
    try:
        report = ask("explain", *graph.question, env=environment(graph), cwd=graph.cwd, timeout=30)
    except (AssertionError, subprocess.TimeoutExpired) as fault:
        outcome.disagreements.append(str(fault))
        return
    outcome.disagreements += compare(graph, real, report)
    if report["findings"]:
        outcome.first_finding = titles(report)[0]
        outcome.has_proven_fix = bool(proven_fixes(report["findings"][0]))
    if apply_fixes:
        shells = [fix.get("shell") or "" for finding in report["findings"] for fix in proven_fixes(finding)]
        for shell in dict.fromkeys(shells):
            outcome.fixes_applied += 1
            outcome.broken_fixes += try_fix(graph, shell)


def describe(graph: Graph, outcome: Outcome, kept: bool) -> str:
    variables = [f"{name}={shlex.quote(value)}" for name, value in graph.env.items()]
    lines = [f"./dev graphs --loader {outcome.loader} --first {outcome.seed} --count 1 --keep"]
    lines += outcome.faults or [f"{'loads' if outcome.loads else 'fails'}: {outcome.first_finding}"]
    lines += [" ".join(["cd", shlex.quote(str(graph.cwd)), "&& LD_BIND_NOW=1", *variables, shlex.join(graph.command)])]
    lines += graph.describe()
    text = "\n  ".join(lines).replace(str(graph.folder), "$G")
    return text + f"\n  kept in G={graph.folder}" * kept


def judge(loader: str, seed: int, apply_fixes: bool = True, keep: str = "none") -> Outcome:
    """`keep` says which graphs stay on disk: none, faulty or all."""
    outcome, found = Outcome(loader, seed), find_loader(loader)
    folder, kept = new_folder("graph-"), False
    try:
        graph = generate(seed, found, folder)
        graph.write()
        examine(graph, outcome, apply_fixes)
        kept = keep == "all" or (keep == "faulty" and bool(outcome.faults))
        if kept or outcome.faults or outcome.lacks_fix:
            outcome.description = describe(graph, outcome, kept)
    finally:
        if not kept:
            remove_folder(folder)
    return outcome
