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
