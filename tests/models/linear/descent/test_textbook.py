"""With standardize=False, every step is the one that NumPy takes from the formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, softmax

from keenfit import GradientDescentClassifier, GradientDescentRegressor

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.normal(size=(23, 9)), RNG.random(23)
Y = X @ RNG.normal(size=9) + RNG.normal(size=23)
BY_THE_BOOK = {
    "standardize": False,
    "shuffle": False,
    "tol": None,
    "learning_rate_init": 0.02,
    "momentum": 0.6,
}
SLOPES = {
    "squared_error": lambda s, y: s - y[:, None],
    "absolute_error": lambda s, y: np.sign(s - y[:, None]),
    "huber": lambda s, y: np.clip(s - y[:, None], -0.5, 0.5),
    2: lambda s, y: expit(s) - y[:, None],
    3: lambda s, y: softmax(s, axis=1) - np.eye(3)[y],
}


def textbook(X, y, w, slope, batch, optimizer, l1=0.0, l2=0.0, power=0.0):
    """The weights after each step of three epochs."""
    A, shares = np.c_[np.ones(len(X)), X], WEIGHTS / WEIGHTS.mean()
    penalised, m, v, route = np.arange(A.shape[1]) > 0, 0, 0, [w]
    for t, start in enumerate(3 * list(range(0, len(X), batch)), 1):
        rows, rate = slice(start, start + batch), 0.02 / t**power
        slopes = shares[rows, None] * slope(A[rows] @ w.T, y[rows])
        g = slopes.T @ A[rows] / len(slopes) + l2 * penalised * w
        if optimizer == "sgd":
            w = w - rate * g
        elif optimizer == "momentum":
            m = 0.6 * m + g
            w = w - rate * m
        elif optimizer == "rmsprop":
            v = 0.99 * v + 0.01 * g**2
            w = w - rate * g / (np.sqrt(v) + 1e-8)
        else:
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            w = w - rate * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        w = np.sign(w) * np.maximum(abs(w) - rate * l1 * penalised, 0)
        route.append(w)
    return np.array(route)


def final(model):
    return np.column_stack([model.intercept_, np.atleast_2d(model.coef_)])


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam"])
@pytest.mark.parametrize("batch", [1, 5, 23])
@pytest.mark.parametrize("loss", SLOPES)
def test_every_loss_batch_and_rule(loss, batch, optimizer):
    options = dict(BY_THE_BOOK, batch_size=batch, optimizer=optimizer, max_iter=3, alpha=0.1)
    if loss in (2, 3):
        model, y = GradientDescentClassifier(**options), np.digitize(Y, [0, 2][: loss - 1])
    else:
        model, y = GradientDescentRegressor(loss, epsilon=0.5, **options), Y
    start = np.cos(np.arange(30 if loss == 3 else 10)).reshape(-1, 10)
    model.fit(X, y, start[:, 1:], start[:, 0], WEIGHTS)
    expected = textbook(X, y, start, SLOPES[loss], batch, optimizer, l2=0.1)[-1]
    assert_allclose(final(model), expected, atol=1e-12)


@pytest.mark.parametrize("batch", [1, 5, 23])
def test_l1_a_decaying_rate_and_the_recorded_route(batch):
    model = GradientDescentRegressor(
        penalty="elasticnet", alpha=1.0, l1_ratio=0.75, learning_rate="invscaling", **BY_THE_BOOK
    )
    model.set_params(batch_size=batch, max_iter=3, history="batch", keep_weights=True)
    model.fit(X, Y, sample_weight=WEIGHTS)
    route = textbook(
        X, Y, np.zeros((1, 10)), SLOPES["squared_error"], batch, "sgd", 0.75, 0.25, 0.5
    )
    assert_allclose(model.history_.weights, route[:, 0], atol=1e-12)
    assert model.history_.frame()["step"].to_list() == list(range(1, len(route)))


def test_costs_are_the_objective_before_each_step():
    model = GradientDescentRegressor(alpha=0.3, max_iter=5, keep_weights=True, **BY_THE_BOOK)
    w = np.array(model.fit(X, Y).history_.weights)
    costs = ((w[:, :1] + w[:, 1:] @ X.T - Y) ** 2).mean(1) / 2 + 0.15 * (w[:, 1:] ** 2).sum(1)
    assert_allclose(model.loss_curve_, costs[:-1])
    assert_allclose(model.cost(X, Y, w.reshape(2, 3, 10)), costs.reshape(2, 3))
    assert model.cost(X, Y) == pytest.approx(costs[-1])


def test_paired_rows_report_the_costs_of_single_steps():
    model = GradientDescentRegressor(batch_size=1, alpha=0.3, max_iter=3, **BY_THE_BOOK)
    paired = model.fit(X, Y).loss_curve_
    assert_allclose(model.set_params(history="batch").fit(X, Y).loss_curve_, paired)


@pytest.mark.parametrize("columns", [100, 3000])
def test_sparse_rows(columns):
    wide = sparse.random_array((23, columns), density=8 / columns, format="csc", rng=0)
    y = np.digitize(Y, [0, 2])
    model = GradientDescentClassifier(batch_size=5, max_iter=3, **BY_THE_BOOK)
    expected = textbook(wide.toarray(), y, np.zeros((3, columns + 1)), SLOPES[3], 5, "sgd")[-1]
    assert_allclose(final(model.fit(wide, y, sample_weight=WEIGHTS)), expected, atol=1e-12)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_partial_fit_takes_the_same_steps_as_fit(optimizer):
    options = dict(BY_THE_BOOK, batch_size=4, optimizer=optimizer, learning_rate="invscaling")
    online = GradientDescentRegressor(**options)
    for rows in 2 * [slice(0, 8), slice(8, 23)]:
        online.partial_fit(X[rows], Y[rows])
    whole = GradientDescentRegressor(max_iter=2, **options).fit(X, Y)
    assert_allclose(final(online), final(whole), atol=1e-12)
