import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_oracle import FLOATS, checked_search, sample

from keenfit.compute.search import tasks, tree
from keenfit.compute.search.distances import EUCLIDEAN, MANHATTAN
from keenfit.compute.search.nearest import nearest


@given(st.integers(0, 2**32), st.sampled_from([EUCLIDEAN, MANHATTAN]))
def test_the_tree_matches_brute_force_bit_for_bit(seed, metric):
    rng = np.random.default_rng(seed)
    make = FLOATS[rng.choice(list(FLOATS))]
    rows, queries, columns = rng.integers(1, [300, 80, 6])
    k = int(min(rows, rng.choice([1, 2, 7, 300])))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "suits_a_tree", lambda *_: True)
        patch.setattr(tree, "_MOST_ROWS", int(rng.choice([40, 1000])))
        patch.setattr(tree, "_TASK", 2**18)
        checked_search(*sample(make, seed, rows, queries, columns, ("f8", "f8")), k, metric, 2)


def test_a_large_search_in_two_columns_scans_only_for_its_ties(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(40_000, 2))
    rows[-100:] = rows[-1]
    scanned, scan_all = [], tasks._scan_all
    monkeypatch.setattr(tasks, "_scan_all", lambda *a: scanned.append(len(a[1])) or scan_all(*a))
    found = nearest(rows, rows, 1, EUCLIDEAN)
    assert np.array_equal(found.indices[:, 0], np.minimum(np.arange(40_000), 39_900))
    assert scanned == [100]


@pytest.mark.parametrize("value", [1e200, np.int64(2**60)])
def test_values_that_float64_cannot_square_or_hold_get_no_tree(value):
    rows = np.full((50_000, 2), value)
    assert tree.suits_a_tree(np.ones_like(rows), np.ones_like(rows), 1, EUCLIDEAN)
    assert not tree.suits_a_tree(rows, rows, 1, EUCLIDEAN)
