from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rational import exact
from scipy import sparse

from keenfit.compute.arrays import strided, survey
from keenfit.compute.exact.elimination import Elimination
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments


def fractions(values):
    return exact(values.pairs.real) + exact(values.pairs.imag)


def assert_moments(moments, columns, weights):
    columns = exact(columns) * exact(moments.scale)
    weights = exact(np.ones(len(columns)) if weights is None else weights)
    mean = weights @ columns / weights.sum()
    scatter = ((columns - mean).T * weights) @ (columns - mean)
    lengths = np.sqrt(scatter.diagonal().astype(float))
    errors = np.abs(fractions(moments.scatter) - scatter).astype(float)
    assert (errors <= 1e-27 * np.outer(lengths, lengths)).all()
    assert (np.abs(fractions(moments.mean) - mean) <= 1e-29 * (abs(mean) + lengths)).all()


@given(st.integers(0, 2**32), st.integers(2, 140), st.integers(1, 9), st.booleans(), st.booleans())
def test_moments_match_rational_arithmetic_however_the_rows_are_cut(seed, n, p, weighted, thin):
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.choice([-150, -9, 0, 0, 7, 150], p + 1)
    columns = (rng.normal(size=(n, p + 1)) + rng.choice([0, 0, -50, 1e9], p + 1)) * units
    if thin:
        columns[:, 0] *= rng.random(n) < 0.5
    weights = rng.uniform(0.1, 9, n) if weighted else None
    X = sparse.csr_array(columns[:, :p]) if thin else columns[:, :p]
    cuts = np.unique([0, *rng.integers(0, n, rng.integers(3)), n])
    parts = [
        Moments.of(X[a:b], columns[a:b, p:], None if weights is None else weights[a:b])
        for a, b in pairwise(cuts)
    ]
    assert_moments(reduce(Moments.merge, parts), columns, weights)


@pytest.mark.parametrize("targets", [0, 2, 3, 9])
def test_sparse_moments_with_any_number_of_targets(targets):
    rng = np.random.default_rng(targets)
    X, Y = rng.normal(size=(20, 4)) * (rng.random((20, 4)) < 0.4), rng.normal(size=(20, targets))
    Y[:, ::2] += 1e9
    weights = rng.uniform(0.1, 9, 20)
    assert_moments(Moments.of(sparse.csr_array(X), Y, weights), np.c_[X, Y], weights)


def test_late_rows_far_from_the_first_ones_lose_nothing():
    x = np.r_[1e9 + np.arange(300) / 7, 0.1, -3.3][:, None]
    assert_moments(Moments.of(x, x[:, :0]), x, None)


def test_many_columns_are_summed_in_bands():
    X = np.random.default_rng(0).integers(-99, 99, (64, 300))
    about_zero = Moments.of(X, np.empty((64, 0)), n_jobs=2).about_zero().rounded
    np.testing.assert_allclose(about_zero, X.T @ X, rtol=0, atol=1e-20)


def test_arithmetic_carries_thirty_digits():
    rng = np.random.default_rng(0)
    a, b = (Extended.of(rng.uniform(1, 2, (4, 4))) / 3.0 for _ in range(2))
    x, y = fractions(a), fractions(b)
    for ours, true in [(a + b, x + y), (a * b, x * y), (a / b, x / y), (a @ b, x @ y)]:
        assert np.abs(fractions(ours) / true - 1).max() < Fraction(1, 10**30)


def test_elimination_sets_aside_a_dependent_column_and_expresses_it():
    X = np.random.default_rng(0).integers(-9, 9, (200, 70)).astype(float)
    X[:, 50] = 2 * X[:, 3] - X[:, 40]
    elimination = Elimination.of(Extended.of(X.T @ X), np.full(70, 1e-12))
    assert np.flatnonzero(~elimination.kept).tolist() == [50]
    expected = 2 * np.eye(70)[3] - np.eye(70)[40]
    np.testing.assert_allclose(elimination.express(np.array([50])).rounded[0], expected, atol=1e-25)


@pytest.mark.parametrize("view", [np.s_[:, :], np.s_[::2, 1:], np.s_[::-1, ::3], np.s_[:1, ::2]])
@pytest.mark.parametrize("order", "CF")
def test_a_strided_view_reaches_every_element(view, order):
    matrix = np.arange(42.0).reshape(6, 7).copy(order)[view]
    flat, rows, columns, down, across = strided(matrix)
    assert np.array_equal(
        flat[np.arange(rows)[:, None] * down + np.arange(columns) * across], matrix
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_survey_finds_the_peak_and_whether_bytes_would_do(dtype):
    assert survey(np.array([[0, 255], [3, 7]], dtype)) == (255, True)
    assert survey(np.array([0.5, -300], dtype)) == (300, False)
    assert np.isnan(survey(np.array([np.inf, -np.nan, 1], dtype))[0])
