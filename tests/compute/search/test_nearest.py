import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_oracle import BYTES, FLOATS, INTEGERS, METRICS, brute_force, checked_search, sample

from keenfit.compute.search import scan, tasks
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, MANHATTAN
from keenfit.compute.search.nearest import nearest, within

SPREAD = np.array([[1, x] for x in (3e-250, 1e-250, 2e250, 1e250, 1, 0, 2e-250)])

every_metric = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)


@pytest.fixture(scope="module", autouse=True)
def _tiles_and_threads_at_any_size():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "_WORTH_TILING", 0)
        patch.setattr(tasks, "_WORTH_A_THREAD", {False: 1, True: 1})
        patch.setattr(scan, "_TILE_TURN", 2**15)  # short turns, so that screens change midway
        yield


@pytest.mark.parametrize(
    ("makers", "kinds"),
    [
        (BYTES, ("u1", "u1")),
        (FLOATS, ("f8", "f8")),
        (FLOATS, ("f4", "f4")),
        pytest.param(BYTES, ("u1", "f8"), marks=pytest.mark.slow),
        pytest.param(BYTES, ("f8", "u1"), marks=pytest.mark.slow),
        pytest.param(FLOATS, ("f4", "f8"), marks=pytest.mark.slow),
        pytest.param(INTEGERS, ("i8", "i8"), marks=pytest.mark.slow),
        pytest.param(INTEGERS, ("i8", "f8"), marks=pytest.mark.slow),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, tuple) else "",
)
@every_metric
@given(seed=st.integers(0, 2**32))
def test_matches_brute_force_bit_for_bit(makers, kinds, metric, seed):
    rng = np.random.default_rng(seed)
    make = makers[rng.choice(list(makers))]
    rows, queries, columns = rng.integers(1, [300, 20, 40])
    k = min(rows, rng.choice([1, 2, 7, 300]))
    data = sample(make, seed, rows, queries, columns, kinds)
    checked_search(*data, int(k), metric, n_jobs=int(rng.integers(1, 5)))


@every_metric
@pytest.mark.parametrize("columns", [2**15, 2**15 + 1, 70_001])
def test_byte_sums_past_int32(metric, columns):
    rows = np.repeat(np.uint8([255] * 5 + [0] * 2), columns).reshape(7, columns)
    rows[1, 0], rows[3, -1], rows[5, 9] = 254, 253, 1
    checked_search(rows, np.vstack([rows[:4], 255 - rows[:3]]), 6, metric)


@pytest.mark.parametrize("metric", [EUCLIDEAN, MANHATTAN])
def test_integers_that_float64_cannot_tell_apart(metric):
    rows = np.array([[2**60, 3], [2**60, 1], [2**60, 2], [-(2**63), 2**63 - 1]])
    assert checked_search(rows, np.zeros((1, 2), np.int64), 4, metric).indices.tolist() == [
        [1, 2, 0, 3]
    ]


@every_metric
@pytest.mark.parametrize("power", [-1000, -600, -520, -300, 300, 520, 990])
def test_scale_changes_no_ranking(metric, power):
    rows, queries = sample(FLOATS["normal"], 0, 200, 9, 11, ("f8", "f8"))
    distances, indices = brute_force(rows, queries, 3, metric)
    found = nearest(rows * 2.0**power, queries * 2.0**power, 3, metric)
    np.testing.assert_array_equal(found.indices, indices)
    unit = 1 if metric == COSINE else 2.0**power
    np.testing.assert_allclose(found.distances / unit, distances, rtol=1e-12)


def test_huge_and_tiny_gaps_in_one_search():
    found = nearest(SPREAD, SPREAD, 4, EUCLIDEAN)
    for query, distances, indices in zip(SPREAD, *found, strict=True):
        ranked = sorted((math.dist(query, row), i) for i, row in enumerate(SPREAD))[:4]
        assert list(zip(distances, indices, strict=True)) == ranked


@every_metric
@pytest.mark.parametrize("share", [0.001, 0.3, 1])
def test_within_includes_the_boundary(metric, share, monkeypatch):
    monkeypatch.setattr(tasks, "_ROOM", 500)  # too little for the wider radii
    rows, queries = sample(FLOATS["near ties"], 0, 300, 12, 9, ("f8", "f8"))
    distances, indices = brute_force(rows, queries, len(rows), metric)
    distances = np.take_along_axis(distances, indices.argsort(), axis=1)
    radius = np.quantile(distances, share, method="lower")
    for own, found in zip(distances, within(rows, queries, radius, metric, 2), strict=True):
        np.testing.assert_array_equal(found, [own[own <= radius], np.flatnonzero(own <= radius)])


@pytest.mark.parametrize("radius", [0, 1.5e-250, 1, 1.5e250, np.inf])
def test_within_huge_and_tiny_radii(radius):
    for query, (_, indices) in zip(SPREAD, within(SPREAD, SPREAD, radius, EUCLIDEAN), strict=True):
        assert list(indices) == [
            i for i, row in enumerate(SPREAD) if math.dist(query, row) <= radius
        ]
