"""Compares ldcuda with the real loaders on random library graphs, and applies every proven fix."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from graphs.judge import Outcome, judge
from harness.loaders import LOADER_NAMES, find_loader
from harness.machine import Unavailable


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev graphs", description=__doc__)
    parser.add_argument("--count", type=int, default=700, help="graphs in all, dealt out to the loaders in turn")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--loader", action="append", choices=LOADER_NAMES, help="may be repeated; default: all")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-fixes", action="store_true", help="compare only verdicts and files")
    parser.add_argument("--show-unfixed", action="store_true", help="describe fixable graphs that got no proven fix")
    parser.add_argument("--keep", action="store_true", help="keep and describe every graph, not only the faulty ones")
    return parser.parse_args()


def tally(name: str, outcomes: list[Outcome]) -> str:
    fixable = [each for each in outcomes if each.fixable]
    fixed = sum(each.has_proven_fix for each in fixable)
    counts = [len(outcomes), sum(each.loads for each in outcomes), sum(bool(each.disagreements) for each in outcomes)]
    counts += [sum(each.fixes_applied for each in outcomes), sum(len(each.broken_fixes) for each in outcomes)]
    share = f"{fixed}/{len(fixable)} = {fixed / len(fixable):.1%}" if fixable else "-"
    return f"{name:8}" + "".join(f"{count:10}" for count in counts) + f"   {share}"


def main() -> int:
    options = parse_arguments()
    loaders = [find_loader(name).name for name in options.loader or LOADER_NAMES]
    seeds = range(options.first, options.first + options.count)
    work = partial(judge, apply_fixes=not options.no_fixes, keep="all" if options.keep else "faulty")
    outcomes = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(work, [loaders[seed % len(loaders)] for seed in seeds], seeds, chunksize=8):
            outcomes.append(outcome)
            if options.keep or outcome.faults or (options.show_unfixed and outcome.lacks_fix):
                print(outcome.description, end="\n\n", flush=True)

    columns = ("graphs", "load", "disagree", "fixes run", "broken")
    print(f"{'loader':8}" + "".join(f"{column:>10}" for column in columns) + "   fixable ones with a proven fix")
    for loader in loaders:
        print(tally(loader, [each for each in outcomes if each.loader == loader]))
    print(tally("all", outcomes))
    return 1 if any(outcome.faults for outcome in outcomes) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Unavailable as why:
        sys.exit(f"graphs: {why}")
