"""No tile reads or writes beside an array, in ragged sizes, with the room that its callers give it.

A fault here ends the process, and pytest shows the line that called the kernel.
"""

import ctypes
import os
from itertools import cycle, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from search_oracle import BYTES, METRICS, brute_force, checked_search, sample, sieve_forced
from sklearn import linear_model

import keenfit
from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.search import tasks
from keenfit.compute.search.distances import MANHATTAN
from keenfit.models.cluster import points
from keenfit.models.linear.least_squares import quick_moments

if os.name != "posix":
    pytest.skip("needs protected pages", allow_module_level=True)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

# Beside the multiples of a strip's 6 rows, of a vector's 8 to 64 lanes, and of a panel's 128 rows.
ROWS = 2, 5, 6, 7, 15, 17, 63, 64, 65, 127, 129, 257
COLUMNS = 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129
TYPES = "u1", "f4", "f8"


@pytest.fixture(params=["before", "after"], autouse=True)
def side(request):
    from stress.fences import fenced  # which compiles

    with fenced(request.param):
        yield request.param


def shapes(columns=COLUMNS):
    """Each of the columns and of the rows, with 1 to 13 of something else."""
    return [
        (ROWS[i % len(ROWS)], columns[i % len(columns)], 1 + i % 13) for i in range(len(COLUMNS))
    ]


def tables(more_rows):
    """Whole numbers in each type and order in turn, and as float64."""
    rng = np.random.default_rng(0)
    for (rows, columns, few), (order, kind) in zip(shapes(), cycle(product("CF", TYPES))):
        X = rng.integers(0, 256, (rows + more_rows(columns), columns)).astype(float)
        yield np.array(X, kind, order=order), X, few


def test_the_byte_beside_an_array_is_out_of_reach(side, tmp_path):
    """The system gives an error, where a kernel would be ended."""
    with (tmp_path / "copy").open("wb", 0) as file:
        for array in np.empty(3, np.uint8), np.zeros((5, 1000)), aligned_zeros((3,), np.float32):
            start = array.ctypes.data
            edge, step = (start, -1) if side == "before" else (start + array.nbytes - 1, 1)
            assert file.write(ctypes.c_char.from_address(edge)) == 1
            with pytest.raises(OSError, match="Bad address"):
                file.write(ctypes.c_char.from_address(edge + step))


@pytest.mark.parametrize("kind", [*TYPES, "i8"])
def test_the_scan(kind, monkeypatch):
    monkeypatch.setattr(tasks, "_WORTH_TILING", 0)
    for (rows, columns, queries), metric in product(shapes(), METRICS.values()):
        data = sample(BYTES["pixels"], 0, rows, queries, columns, (kind, kind))
        checked_search(*data, 2, metric)


@pytest.mark.parametrize(("kind", "directions"), [("f4", 0), ("f8", 0), ("u1", 16), ("f4", 48)])
def test_the_sieve_of_byte_sketches(kind, directions):
    metrics = [metric for metric in METRICS.values() if not (metric == MANHATTAN and directions)]
    widths = (64, 65, 67, 95, 97, 129) if directions else COLUMNS
    with sieve_forced(directions):
        for (rows, columns, queries), metric in product(shapes(widths), metrics):
            data = sample(BYTES["smooth"], 0, rows, queries, columns, (kind, kind))
            checked_search(*data, 2, metric)


@pytest.mark.parametrize("rounded", [False, True])
def test_sums_of_products(rounded, monkeypatch):
    monkeypatch.setattr(quick_moments, "_LITTLE", 0 if rounded else np.inf)
    for X, plain, few in tables(lambda columns: 2 * columns):
        y, weights = np.sin(np.arange(len(X))), 1.0 + np.arange(len(X)) % few
        for given in (None, weights):
            found = keenfit.Ridge().fit(X, y, given).predict(X)
            expected = linear_model.Ridge().fit(plain, y, given).predict(plain)
            assert_allclose(found, expected, atol=1e-4)


def test_the_products_of_logistic_regression():
    for X, plain, few in tables(lambda _: 14):
        y = np.arange(len(X)) % (1 + few)
        model = keenfit.LogisticRegression(C=1e-5).fit(X, y)
        scores = plain @ model.coef_.T + model.intercept_
        assert model.converged_
        assert_allclose(model.decision_function(X), scores.squeeze(), atol=1e-5)


def test_the_products_of_a_net():
    for X, plain, few in tables(lambda _: 3):
        sizes = (3 * few, X.shape[1])
        model = keenfit.MLPRegressor(sizes, max_iter=2, batch_size=5 * few, random_state=0)
        model.fit(X, np.sin(np.arange(len(X))))
        for weights, biases in zip(model.coefs_[:-1], model.intercepts_, strict=False):
            plain = (plain @ weights + biases).clip(0)
        expected = plain @ model.coefs_[-1] + model.intercepts_[-1]
        assert_allclose(model.predict(X), expected.ravel(), atol=1e-3)


def test_the_tile_of_picked_rows(monkeypatch):
    monkeypatch.setattr(points, "_WORTH_CODING", 0)
    monkeypatch.setattr(points, "_WORTH_CODING_A_ROW", 0)
    for X, plain, few in tables(lambda _: 80):
        model = keenfit.KMeans(3 * few, n_init=1, max_iter=3, random_state=0).fit(X)
        assert_array_equal(model.labels_, brute_force(model.cluster_centers_, plain, 1)[1].ravel())
