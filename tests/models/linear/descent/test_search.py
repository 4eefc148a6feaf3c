"""Full-batch descent that is left to find its own steps, on costs that are far from round."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from keenfit import GradientDescentClassifier, GradientDescentRegressor, Lasso, LogisticRegression


@pytest.mark.parametrize("seed", range(4))
def test_an_l1_penalty_on_near_copies_reaches_the_lasso(seed):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(100, 6))
    X, y = Z + 300 * Z[:, :1], Z @ [1, 2, -1, 0, 0, 1] + rng.normal(size=100)
    model, lasso = GradientDescentRegressor(penalty="l1", alpha=0.2), Lasso(0.2).fit(X, y)
    np.testing.assert_allclose(model.fit(X, y).coef_, lasso.coef_, rtol=1e-4)


def test_two_unix_times_without_an_intercept_are_told_apart():
    start, end = 1.7e9 + np.random.default_rng(0).integers(0, 60, (2, 50))
    model = GradientDescentRegressor(fit_intercept=False).fit(np.c_[start, end], end - start)
    np.testing.assert_allclose(model.coef_, [-1, 1], rtol=1e-5)


def test_nearly_separable_classes_take_few_epochs():
    X, y = load_breast_cancer(return_X_y=True)
    model = GradientDescentClassifier(alpha=1e-6, max_iter=150).fit(X, y)
    best = LogisticRegression(C=1e6 / len(y)).fit(X, y).objective_ / len(y)
    assert model.cost(X, y) == pytest.approx(best, rel=1e-6)
    assert (np.diff(model.loss_curve_) <= 0).all()
