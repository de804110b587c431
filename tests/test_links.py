"""A seeded sample of random link lines. `./dev links` runs any number."""

import platform

import pytest
from links.judge import LINES_PER_WORLD, LINKERS, judge_lines

from harness.machine import Unavailable


@pytest.mark.parametrize("world, linker", list(enumerate(LINKERS)))
def test_the_model_agrees_with_the_link_editor(world, linker):
    if platform.machine() != "x86_64":
        raise Unavailable("the objects are written in x86-64 assembly")
    first = world * LINES_PER_WORLD
    tally = judge_lines(list(range(first, first + 25)), [linker])
    assert not tally.misses, "\n".join(tally.misses)
    assert 0 < tally.counts["that link"] < tally.counts["lines"]
    assert tally.counts["left to the real link"] < tally.counts["lines"] * (0.8 if linker == "mold" else 0.4)
    assert tally.counts["proven fixes applied"] > 0
