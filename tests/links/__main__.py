"""Compares `ldcuda check` with GNU ld, gold, lld and mold on random link lines."""

from __future__ import annotations

import argparse
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from links.generate import World
from links.judge import LINES_PER_WORLD, LINKERS, Tally, judge_lines


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev links", description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first line")
    parser.add_argument("--linker", choices=LINKERS, help="only this one (default: each in turn)")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--write", type=Path, metavar="FOLDER", help="only make the first line's files, in a new folder"
    )
    options = parser.parse_args()
    if options.write:
        options.write.mkdir()
        print(*World(options.write.resolve(), options.first // LINES_PER_WORLD).line(options.first))
        return 0

    seeds = range(options.first, options.first + options.count)
    worlds = [list(group) for _, group in itertools.groupby(seeds, lambda seed: seed // LINES_PER_WORLD)]
    linkers = [options.linker] if options.linker else list(LINKERS)
    total = Tally()
    with ThreadPoolExecutor(options.jobs) as pool:
        for tally in pool.map(lambda world: judge_lines(world, linkers), worlds):
            total.counts += tally.counts
            total.misses += tally.misses
            print(*tally.misses, sep="\n", end="\n" if tally.misses else "", flush=True)
    print(", ".join(f"{count} {what}" for what, count in total.counts.items()), f"- {len(total.misses)} disagreements")
    return 1 if total.misses else 0


if __name__ == "__main__":
    sys.exit(main())
