"""Left to choose its rate, descent ends at the optimum that exact solvers find."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model as exact
from sklearn.datasets import load_diabetes, load_iris

from keenfit import GradientDescentClassifier, GradientDescentRegressor, KeenfitWarning

X, Y = load_diabetes(return_X_y=True, scaled=False)
RULES = ["sgd", "momentum", "rmsprop", "adam"]


def excess(model, peer, X, y):
    """How far the model's cost is above the cost at the peer's weights."""
    best = np.column_stack([peer.intercept_, np.atleast_2d(peer.coef_)]).squeeze()
    return model.cost(X, y) / model.cost(X, y, best) - 1


def awkward(rows=600):
    """Columns with a correlation of 0.999 and wild units, and the same in standard units."""
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(rows, 1)) + 0.03 * rng.normal(size=(rows, 4))
    y = Z @ [30, -30, 1, 0] + rng.logistic(size=rows)
    return Z * [1e6, 1e-5, 1, 100] + [0, 0, 2000, 1.7e9], Z, y


@pytest.mark.parametrize("options", [{}, {"batch_size": 1}, {"standardize": False}])
def test_a_line_on_which_a_fixed_rate_diverges(options):
    x = np.arange(50, 250, 10)[:, None]
    model = GradientDescentRegressor(**options).fit(x, 3 * x[:, 0] + 7)
    assert_allclose([model.intercept_, *model.coef_], [7, 3], rtol=1e-5)


@pytest.mark.parametrize("optimizer", RULES)
@pytest.mark.parametrize("batch", [None, 32, 1])
def test_correlated_columns_in_wild_units(batch, optimizer):
    X, Z, y = awkward()
    options = {"batch_size": batch, "optimizer": optimizer}
    line = GradientDescentRegressor(**options).fit(X, 1e5 * y).predict(X) / 1e5
    assert_allclose(line, exact.LinearRegression().fit(Z, y).predict(Z), atol=0.05)
    chances = GradientDescentClassifier(**options).fit(X, y > 0).predict_proba(X)
    peer = exact.LogisticRegression(alpha=1e-12, solver="newton-cholesky").fit(Z, y > 0)
    assert_allclose(chances, peer.predict_proba(Z), atol=0.03)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_columns_too_large_or_small_to_square(unit):
    model = GradientDescentRegressor(tol=1e-12).fit(X[:, :3] * unit, Y)
    assert_allclose(model.coef_ * unit, exact.LinearRegression().fit(X[:, :3], Y).coef_, rtol=1e-4)


@pytest.mark.parametrize("batch", [None, 32])
@pytest.mark.parametrize("optimizer", RULES)
def test_penalties_apply_to_the_columns_as_given(batch, optimizer):
    model = GradientDescentRegressor(alpha=10, batch_size=batch, optimizer=optimizer)
    assert excess(model.fit(X, Y), exact.Ridge(10 * len(X)).fit(X, Y), X, Y) < 1e-4
    lasso = exact.Lasso(10, tol=1e-12).fit(X, Y)
    assert excess(model.set_params(penalty="l1").fit(X, Y), lasso, X, Y) < 1e-3
    assert_array_equal(model.coef_ == 0, lasso.coef_ == 0)


def test_the_absolute_loss_reaches_the_median_plane():
    model = GradientDescentRegressor("absolute_error").fit(X, Y)
    assert excess(model, exact.QuantileRegressor(alpha=0).fit(X, Y), X, Y) < 1e-4


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_losses_ignore_gross_outliers(loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    y = X @ [1, 2, 3] + 0.01 * rng.normal(size=400) + 1e7 * (np.arange(400) < 20)
    assert_allclose(GradientDescentRegressor(loss).fit(X, y).coef_, [1, 2, 3], atol=0.03)


def test_several_classes_with_class_weights():
    X, y = load_iris(return_X_y=True)
    weights = {0: 1, 1: 4, 2: 1}
    model = GradientDescentClassifier(alpha=1 / 300, class_weight=weights).fit(X, y)
    peer = exact.LogisticRegression(class_weight=weights, solver="newton-cg", tol=1e-10).fit(X, y)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-3)


def test_no_intercept_and_dependent_columns():
    twice = np.c_[X, X[:, 2], np.zeros(len(X))]
    model = GradientDescentRegressor(fit_intercept=False).fit(twice, Y)
    assert model.intercept_ == 0
    assert_allclose(model.coef_, np.linalg.lstsq(twice, Y)[0], atol=1e-6)


def test_separable_classes_warn():
    with pytest.warns(KeenfitWarning, match="separable"):
        GradientDescentClassifier().fit([[0], [1], [2], [3]], [0, 0, 1, 1])


@pytest.mark.parametrize(("columns", "batch"), [(100, None), (100, 16), (3000, None), (3000, 4)])
@pytest.mark.filterwarnings("ignore:The cost was still changing")  # in batches of four
def test_sparse_columns_beside_a_unix_time(columns, batch):
    rng = np.random.default_rng(0)
    words = sparse.random_array((1000, columns), density=5 / columns, rng=0)
    seconds = rng.normal(size=(1000, 1))
    y = words @ rng.normal(size=columns) + seconds[:, 0] + rng.normal(size=1000)
    X = sparse.hstack([words, seconds + 1.7e9]).tocsr()
    plain = sparse.hstack([words, seconds]).tocsr()
    peer = exact.Ridge(10, tol=1e-10).fit(plain, y)
    model = GradientDescentRegressor(alpha=0.01, batch_size=batch).fit(X, y)
    assert_allclose(model.predict(X), peer.predict(plain), atol=0.05)


@pytest.mark.parametrize("chunk", [1, 100])
def test_partial_fit_learns_a_stream_in_any_units(chunk):
    X, Z, y = awkward(1000 if chunk == 1 else 5000)
    line, classifier = GradientDescentRegressor(), GradientDescentClassifier()
    for rows in np.arange(len(X)).reshape(-1, chunk):
        line.partial_fit(X[rows], y[rows])
        classifier.partial_fit(X[rows], y[rows] > 0, classes=[False, True])
    assert line.score(X, y) > exact.LinearRegression().fit(Z, y).score(Z, y) - 0.03
    assert (
        classifier.score(X, y > 0)
        > exact.LogisticRegression(alpha=1e-6).fit(Z, y > 0).score(Z, y > 0) - 0.03
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("batch", [None, 64, 30_000])
def test_tall_data_is_not_copied_and_threads_change_no_bit(order, batch):
    rng = np.random.default_rng(0)
    X = np.asarray(rng.normal(size=(100_000, 50)), order=order)
    y = X[:, 0] + rng.normal(size=len(X))
    model = GradientDescentRegressor(batch_size=batch, max_iter=2, tol=None, n_jobs=1)
    alone = model.fit(X, y).coef_
    tracemalloc.start()
    model.set_params(n_jobs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert_array_equal(model.coef_, alone)
    assert_allclose(alone, np.eye(50)[0], atol=0.03)


@pytest.mark.parametrize("layout", [np.asfortranarray, sparse.csr_array, lambda X: X.astype(int)])
def test_rows_converted_in_pieces_take_the_same_steps(layout):
    X = np.random.default_rng(0).integers(9, size=(20_001, 10)).astype(float)
    model = GradientDescentRegressor(batch_size=7, max_iter=1, tol=None)
    y = X[:, 0] * X[:, 1]
    assert_allclose(model.fit(X, y).coef_, model.fit(layout(X), y).coef_, atol=1e-10)


def test_single_rows_take_the_same_steps_on_any_threads():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_001, 9))
    y = X[:, 0] + rng.normal(size=len(X))
    model = GradientDescentRegressor(batch_size=1, alpha=1e-3, max_iter=2, tol=None)
    alone, costs = model.set_params(n_jobs=1).fit(X, y).coef_, model.loss_curve_
    assert_allclose(alone, np.eye(9)[0], atol=0.05)
    assert_array_equal(model.set_params(n_jobs=4).fit(X, y).coef_, alone)
    assert model.loss_curve_ == costs


@pytest.mark.parametrize("classes", [2, 3])
def test_single_sparse_rows_reach_the_penalised_optimum(classes):
    rng = np.random.default_rng(0)
    X = sparse.random_array((2000, 300), density=0.02, format="csr", rng=rng)
    y = (X @ rng.normal(size=(300, classes)) + rng.gumbel(size=(2000, classes))).argmax(axis=1)
    model = GradientDescentClassifier(batch_size=1, alpha=1e-3, max_iter=60, tol=None).fit(X, y)
    peer = exact.LogisticRegression(alpha=2, tol=1e-8).fit(X, y)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=0.02)
