"""The float64 ways that large fits take, and what sends them back to exact sums."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_array, csr_array, hstack, random_array

from keenfit import Lasso, LinearRegression, Ridge
from keenfit.compute.exact.moments import PEAK
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.errors import InputError
from keenfit.models.linear.column_sums import column_sums
from keenfit.models.linear.least_squares.passes import moments_of
from keenfit.models.linear.least_squares.quick_moments import quick_moments


def synthetic(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X @ rng.uniform(1, 2, columns) + rng.normal(size=rows)
    X[:, 1] = 1e4 * X[:, 1] + 1.7e9
    return X, y, rng.uniform(0, 2, rows).round(1)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(20_011, 43), (700, 510)], ids=str)
def test_rounded_moments_are_the_exact_ones_rounded(shape, order):
    X, y, weights = synthetic(*shape)
    block = Block(np.asarray(X, order=order), np.column_stack([y, -y]), weights)
    exact, ours = moments_of(ArrayBlocks(block)), quick_moments(ArrayBlocks(block, 2))
    lengths = np.sqrt(exact.scatter.rounded.diagonal())
    assert (
        0
        < np.abs((ours.scatter - exact.scatter).rounded / lengths / lengths[:, None]).max()
        < 1e-14
    )
    assert_allclose(ours.mean.rounded, exact.mean.rounded, 1e-15, 1e-14)
    assert ours.rows == exact.rows
    assert (ours.columns[PEAK] >= exact.columns[PEAK]).all()
    assert_array_equal(quick_moments(ArrayBlocks(block, 1)).scatter.pairs, ours.scatter.pairs)


@pytest.mark.parametrize("flaw", [None, "outliers", "nearly dependent", "dependent", "no noise"])
def test_a_large_fit_agrees_with_exact_sums(flaw):
    X, y, weights = synthetic(20_011, 43)
    if flaw == "outliers":
        X[0, 6], X[-1, 7], X[:, 8] = 1e9, -1e12, np.sort(X[:, 8]) + X[:, 8]
    elif flaw == "no noise":
        y = X[:, 2:].sum(axis=1) + 1e-9 * y
    elif flaw:
        X[:, 5] = X[:, 4] + X[:, 5] * 1e-7 * (flaw != "dependent")
    ours = LinearRegression().fit(X, y, weights)
    exact = LinearRegression().partial_fit(X, y, weights)
    assert (
        ours.dependent_columns_ == exact.dependent_columns_ == ["x4", "x5"] * (flaw == "dependent")
    )
    assert_allclose(ours.coef_, exact.coef_, 1e-13)
    assert_allclose(ours.summary().std_error, exact.summary().std_error, 1e-11)
    for model in ours, exact:
        model.partial_fit(X[:99], -y[:99], forgetting=0.5)
    assert_allclose(ours.coef_, exact.coef_, 1e-12)
    X[77, 3] = np.nan
    with pytest.raises(InputError, match="row 77, column 3"):
        ours.fit(X, y)


@pytest.mark.parametrize(("alpha", "summed"), [(0.2, False), (0.01, True)])
def test_a_lasso_that_needs_few_columns_does_not_sum_them_all(alpha, summed):
    X, _, _ = synthetic(8000, 520)
    y = X[:, 2:9].sum(axis=1) + np.roll(X[:, 0], 1)
    ours = Lasso(alpha).fit(X, y)
    assert (ours.moments_ is not None) == summed
    assert_allclose(ours.coef_, Lasso(alpha).partial_fit(X, y).coef_, 1e-9, 1e-14)


@pytest.mark.parametrize("order", ["C", "F"])
def test_large_predictions(order):
    X, y, _ = synthetic(50_003, 43)
    model = Ridge().fit(X[:500], y[:500])
    pieces = np.concatenate([model.predict(piece) for piece in np.array_split(X, 9)])
    assert_allclose(model.predict(np.asarray(X, order=order)), pieces, 0, 1e-13)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, csr_array, csc_array])
def test_column_sums(form):
    X, _, weights = synthetic(43, 21)
    X[X < 0], X[weights == 0, 0] = 0, 99
    sums = column_sums(form(X), weights)
    assert_allclose(sums.offsets, weights @ (X - sums.origin), 1e-12)
    assert_allclose(sums.squares, weights @ (X - sums.origin) ** 2, 1e-12)
    assert sums.origin[1] > 1e9
    if isinstance(form(X), np.ndarray):
        assert_array_equal([sums.low, sums.high], np.quantile(X[weights > 0], [0, 1], axis=0))


def test_a_square_system_has_one_fit():
    X, y, _ = synthetic(40, 40)
    model = LinearRegression(fit_intercept=False).fit(X[:, 2:][2:], y[2:])
    assert (model.rank_, model.dependent_columns_) == (38, [])


def test_iterating_finds_what_a_near_copy_adds():
    rng = np.random.default_rng(0)
    X = random_array((3000, 1030), density=0.01, format="csc", rng=rng)
    twin, y = X[:, [0]], rng.normal(size=3000)
    y[twin.indices] += (own := rng.normal(size=twin.nnz))
    twin.data += 1e-8 * own
    X = hstack([X, twin], "csr")
    exact = LinearRegression().partial_fit(X, y)
    assert_allclose(LinearRegression().fit(X, y).predict(X), exact.predict(X), atol=1e-3)


@pytest.mark.parametrize("kind", [LinearRegression, Ridge])
def test_weights_whose_products_would_underflow_are_refused(kind):
    X, y, weights = synthetic(20, 3)
    with pytest.raises(InputError, match="too small to sum"):
        kind().fit(X, y, 1e-305 * weights)
