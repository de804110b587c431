"""`python -m ldcuda`: the native command, judging from this interpreter."""

from __future__ import annotations

import os
import re
import signal
import sys

from ._native import Error, environment, executable

NAMES_A_HOST = re.compile(r"--(loaded-by|pid|root|snapshot)(=|$)")
NAMES_A_LIBRARY = re.compile(r"--module(=|$)|.*\.(so(\.[0-9]+)*|dylib)$")


def with_this_interpreter(arguments: list[str]) -> list[str]:
    verb, rest = arguments[:1], arguments[1:]
    opens_a_library = verb == ["verify"] or any(map(NAMES_A_LIBRARY.match, rest))
    if set(verb) & {"explain", "tree", "fix", "verify"} and opens_a_library and not any(map(NAMES_A_HOST.match, rest)):
        return [*verb, "--loaded-by", sys.executable, *rest]
    return arguments


def main() -> None:
    # Python ignores these two, and a program that `ldcuda run` starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(executable(), ["ldcuda", *with_this_interpreter(sys.argv[1:])], environment())
    except (Error, OSError) as error:
        print(f"ldcuda: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
