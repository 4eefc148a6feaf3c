import numpy as np
import pytest

from keenfit.prepare.standardizer import Spread, Standardizer


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1.7e9, 1), (0, 1e200), (0, 1e-200)])
def test_units_make_no_difference(offset, unit):
    steps = np.arange(7.0)[:, None]  # mean 3, standard deviation 2
    assert Standardizer().fit_transform(offset + unit * steps) == pytest.approx((steps - 3) / 2)


def test_a_constant_column_is_not_magnified():
    assert Standardizer().fit([[0.1]] * 3).transform([[0.1], [1.1]]).tolist() == [[0], [1]]


def test_many_rows_with_gaps_are_measured_and_scaled_as_numpy_would():
    X = np.random.default_rng(0).normal([0, 1e9, 0], [1, 1, 1e-200], (50_001, 3))
    expected = (X - X.mean(axis=0)) / [*X[:, :2].std(axis=0), (X[:, 2] * 1e200).std() / 1e200]
    np.testing.assert_allclose(Standardizer().fit_transform(X), expected, atol=1e-4)
    X[:45_000, 0] = np.nan
    spread = Spread.of(X)
    found = spread.filled[0], spread.low[0], spread.mean[0], spread.deviation[0]
    rest = X[45_000:, 0]
    np.testing.assert_allclose(found, (5001, rest.min(), rest.mean(), rest.std()), rtol=1e-12)


@pytest.mark.slow
def test_a_large_matrix_has_numpys_moments():
    X = np.random.default_rng(0).normal(size=(2**17, 8)) * np.logspace(-9, 9, 8)
    X[:, 0], X[::3, 1], X[:40_000, 2], X[:, 3] = 0.1, np.nan, np.nan, X[:, 3] + 1e3
    filled, low, high, mean, deviation = spread = Spread.of(X)
    exact = np.isfinite(X).sum(0), np.nanmin(X, 0), np.nanmax(X, 0)
    np.testing.assert_array_equal([filled, low, high], exact)
    np.testing.assert_allclose(mean, np.nanmean(X.astype(np.longdouble), 0), rtol=1e-9)
    np.testing.assert_allclose(deviation[1:], np.nanstd(X, 0)[1:], rtol=1e-9)
    assert deviation[0] == 0
    scaler = Standardizer().learn(spread)
    np.testing.assert_array_equal(scaler.transform(X), (X - mean) / scaler.scale_)
