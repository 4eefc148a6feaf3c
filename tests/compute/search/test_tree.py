import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_oracle import BYTES, FLOATS, checked_search, sample

from keenfit import NearestNeighbors
from keenfit.compute.search import tasks, tree
from keenfit.compute.search.distances import EUCLIDEAN, MANHATTAN
from keenfit.compute.search.kd import tree_of
from keenfit.compute.search.nearest import nearest


@given(st.integers(0, 2**32), st.sampled_from([EUCLIDEAN, MANHATTAN]), st.booleans())
def test_the_tree_matches_brute_force_bit_for_bit(seed, metric, are_bytes):
    rng, (makers, kind) = (
        np.random.default_rng(seed),
        (BYTES, "u1") if are_bytes else (FLOATS, "f8"),
    )
    make = makers[rng.choice(list(makers))]
    count, asked, columns = rng.integers([2, 1, 1], [600, 40, 13])
    rows, queries = sample(make, seed, count, asked, columns, (kind, kind))
    k, cut = int(min(count, rng.choice([1, 2, 7, 600]))), int(rng.integers(1, count))
    with pytest.MonkeyPatch.context() as patch:
        trees = [tree_of(rows[:cut], 0), tree_of(rows[cut:], cut)]
        patch.setattr(tasks, "trees_for", lambda *_: trees)
        patch.setattr(tree, "_TASK", 100)
        patch.setattr(tree, "_TURN", 100)
        checked_search(rows, queries, k, metric, 2)


def test_a_large_search_in_two_columns_never_scans(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(40_000, 2))
    rows[-100:] = rows[-1]
    monkeypatch.setattr(tasks, "_scan_all", None)
    monkeypatch.setattr(tasks, "search_sieve", None)
    found = nearest(rows, rows, 1, EUCLIDEAN)
    assert np.array_equal(found.indices[:, 0], np.minimum(np.arange(40_000), 39_900))


def test_a_model_that_is_asked_often_builds_one_tree_and_drops_it_with_its_rows(monkeypatch):
    built, rows = [], np.random.default_rng(0).normal(size=(40_000, 2))
    monkeypatch.setattr(tree, "tree_of", lambda *a: built.append(len(a[0])) or tree_of(*a))
    model = NearestNeighbors(n_neighbors=1).fit(rows)
    assert model.kneighbors(rows[:1])[1].item() == 0
    assert not built
    assert [model.kneighbors(row[None])[1].item() for row in rows[:99]] == list(range(99))
    assert built == [40_000]
    earlier = id(model.rows_)
    assert model.fit(rows[::-1]).kneighbors(rows[:1])[1].item() == 39_999
    assert earlier not in tree._ledgers


def test_integers_that_float64_cannot_hold_get_no_tree():
    rows = np.full((50_000, 2), 2**60)
    assert tree.trees_for(np.ones_like(rows), np.ones_like(rows), 1, EUCLIDEAN, False, 1)
    assert not tree.trees_for(rows, np.ones_like(rows), 1, EUCLIDEAN, False, 1)
    assert not tree.trees_for(np.ones_like(rows), rows, 1, EUCLIDEAN, False, 1)
