"""A few hundred random graphs against every real loader. `./dev graphs` runs any number."""

import pytest

from graphs.judge import judge
from harness.loaders import LOADER_NAMES

GRAPHS_PER_LOADER = 80
LEAST_SHARE_FIXED = 0.95


@pytest.mark.parametrize("loader", LOADER_NAMES)
def test_ldcuda_agrees_with_the_loader_and_its_proven_fixes_work(loader):
    outcomes = [judge(loader, seed, apply_fixes=True) for seed in range(GRAPHS_PER_LOADER)]
    faulty = [each.description for each in outcomes if each.faults]
    assert not faulty, f"{len(faulty)} graphs are judged wrongly:\n" + "\n".join(faulty[:5])
    assert 0.25 < sum(each.loads for each in outcomes) / len(outcomes) < 0.75, "the graphs have become one-sided"


def test_nearly_every_graph_that_could_load_gets_a_proven_fix():
    fixable = [each for seed in range(1000, 1400) if (each := judge("host", seed, apply_fixes=False)).fixable]
    unfixed = [each.description for each in fixable if not each.has_proven_fix]
    share = 1 - len(unfixed) / len(fixable)
    assert share >= LEAST_SHARE_FIXED, f"only {share:.1%} of {len(fixable)} get one:\n" + "\n".join(unfixed[:5])


@pytest.mark.parametrize(
    ("loader", "seed"),
    [
        pytest.param("host", 35, id="a wrong byte order mark stops Debian's search"),
        pytest.param("musl", 1793, id="a preloaded debug file kills musl"),
        pytest.param("2.34", 432, id="dlopen moves a preload before its filter"),
        pytest.param("2.39", 2743, id="dlopen moves a filter's target that was loaded before"),
    ],
)
def test_a_rare_graph(loader, seed):
    outcome = judge(loader, seed, apply_fixes=False)
    assert not outcome.faults, outcome.description
