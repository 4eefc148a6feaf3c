"""NIST's Statistical Reference Datasets for linear least squares."""

import json

import numpy as np
import pytest

from keenfit import LinearRegression, PolynomialRegression

PROBLEMS = ["Norris", "NoInt1", "Filip", "Longley", "Wampler1", "Wampler2", "Wampler4"]


@pytest.fixture(params=PROBLEMS)
def problem(request, public_data):
    certified = json.loads((public_data / "nist" / "certified.json").read_text())[request.param]
    table = np.loadtxt(public_data / "nist" / f"{request.param}.csv", delimiter=",", skiprows=1)
    X, y, intercept = table[:, 1:], table[:, 0], certified["intercept"]
    degree = certified["degree"] if X.shape[1] == 1 else 1
    models = [PolynomialRegression(degree, fit_intercept=intercept)]
    models += [LinearRegression(fit_intercept=intercept)] * (degree == 1)
    return certified, [model.fit(X, y) for model in models]


def test_every_coefficient_has_thirteen_digits(problem):
    certified, models = problem
    for model in models:
        ours = np.r_[model.intercept_, model.coef_][not certified["intercept"] :]
        np.testing.assert_allclose(ours, np.array(certified["coef"], float), rtol=1e-13, atol=0)


def test_every_standard_error_has_ten_digits(problem):
    certified, models = problem
    errors = np.array(certified["stderr"], float)
    for summary in (model.summary() for model in models):
        assert (np.abs(summary.std_error - errors) <= 1e-10 * np.where(errors, errors, 1)).all()
        assert summary.residual_std == pytest.approx(float(certified["residual_sd"]), 1e-10, 1e-10)
        assert summary.r2 == pytest.approx(float(certified["r2"]), 1e-13)
