"""Columns that are all but dependent, and columns that are."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression as Reference

from keenfit import LogisticRegression

RNG = np.random.default_rng(0)
YEARS = RNG.integers(1490, 1525, 600)  # their fifth powers are exact in float64
U = (YEARS - 1507) / 10
SIGNAL = U**3 - U + np.sin(4 * U) + RNG.logistic(size=600)


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize("cuts", [[0], [-1, 1]])
@pytest.mark.parametrize("degree", [4, 5])
def test_powers_of_a_raw_year_fit_as_those_of_a_centred_one(degree, cuts, layout):
    y, powers, weights = np.digitize(SIGNAL, cuts), np.arange(1, degree + 1), np.arange(600) % 3
    raw, centred = layout(YEARS[:, None] ** powers * 1.0), U[:, None] ** powers
    model = LogisticRegression(C=np.inf).fit(raw, y, weights)
    reference = Reference(alpha=0, solver="newton-cholesky", tol=1e-12).fit(centred, y, weights)
    assert model.converged_
    assert_allclose(model.predict_proba(raw), reference.predict_proba(centred), atol=2e-4)


def test_a_penalty_is_kept_on_the_columns_as_given():
    # (a, a + b) with a huge: only the sum of the weights meets a, so w = (-v, v) costs v² / C.
    a, y = 1e9 * RNG.integers(-9, 10, 600), SIGNAL > 0
    b = YEARS - 1507.0
    model = LogisticRegression(C=1e-3).fit(np.c_[a, a + b], y)
    reference = Reference(alpha=2e3, solver="newton-cholesky", tol=1e-12)
    slope = reference.fit(np.c_[a / 1e5, b], y).coef_[0, 1]
    assert_allclose(model.coef_[0], [-slope, slope], rtol=1e-6)


@pytest.mark.parametrize("rows", [60, 50_000])
def test_rounding_is_not_taken_for_a_direction(rows):
    rng = np.random.default_rng(1)
    a, b = 1000 + rng.normal(size=(2, rows))
    X = np.c_[np.eye(3)[np.arange(rows) % 3], a, b, a + b, np.ones(rows)]
    model = LogisticRegression(C=np.inf).fit(X, a - b + 2 * rng.logistic(size=rows) > 0)
    assert np.abs(model.coef_).max() < 3
