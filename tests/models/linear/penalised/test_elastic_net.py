import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model as reference
from sklearn.model_selection import KFold

from keenfit import (
    ElasticNet,
    ElasticNetCV,
    InputError,
    KeenfitWarning,
    Lasso,
    LassoCV,
    Ridge,
    RidgeCV,
    lasso_path,
)
from keenfit.models.linear.penalised import elastic_net, working_sets

TIGHT = {"tol": 1e-14, "max_iter": 100_000}
shapes = pytest.mark.parametrize("shape", [(60, 8), (30, 300), (300, 70)], ids=str)


def problem(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 2, shape) * (rng.random(shape) < 0.6)
    return X, X[:, :4] @ [2, -1, 0.5, -3] + 3 * rng.normal(size=len(X)), rng.uniform(0.2, 3, len(X))


def assert_optimal(X, y, coef, alpha, l1_ratio=1.0, tolerance=1e-9):
    """The conditions that define the minimum, to a share of each column's and y's lengths."""
    X, y = X - X[0], y - y[0]
    X, y = X - X.mean(axis=0), y - y.mean()
    slopes = X.T @ (y - X @ coef) / len(y) - alpha * (1 - l1_ratio) * coef
    l1 = alpha * l1_ratio
    excess = np.where(coef == 0, np.abs(slopes) - l1, np.abs(slopes - l1 * np.sign(coef)))
    assert (excess <= tolerance * X.std(axis=0) * (y.std() + X.std(axis=0) @ np.abs(coef))).all()


@shapes
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "options", [{"l1_ratio": 1}, {"l1_ratio": 0.3}, {"positive": True}, {"fit_intercept": False}]
)
def test_agrees_with_scikit_learn_run_to_convergence(shape, form, options):
    X, y, weights = problem(shape)
    Y = np.c_[y, 5 - y[::-1]]
    ours = ElasticNet(0.2, **options).fit(form(X), Y, weights)
    theirs = reference.ElasticNet(0.2, **options, **TIGHT).fit(X, Y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-8)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-8)
    assert ours.dual_gap_.max() < 1e-10


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_near_twin_is_left_out(order):
    u, v = np.tile([1, -1], 4), np.repeat([1, -1], 4)
    coef = Lasso(0.01).fit(np.c_[u + v / 128, u][:, order], 3 * u).coef_[order]
    assert coef[0] == 0
    assert coef[1] == pytest.approx(2.99, abs=1e-12)


def test_standardising_happens_inside_each_fold():
    X = np.random.default_rng(0).normal(size=(30, 3))
    y = X @ [2, 1, 0] + np.random.default_rng(1).normal(size=30)
    X[0, 0] = 40
    model = LassoCV(alphas=[1], cv=3, standardize=True).fit(X, y)
    assert model.mse_path_.mean() == pytest.approx(80.22, abs=0.005)


@given(
    st.integers(0, 2**32),
    st.integers(2, 40),
    st.integers(1, 60),
    st.sampled_from([1, 0.9, 0.01, 0]),
    st.sampled_from([1e-30, 1e-7, 1e-3, 0.1, 10]),
    st.sets(st.sampled_from(["correlated", "binary", "twins", "units", "offset", "sparse"])),
)
def test_any_problem_is_solved(seed, n, p, l1_ratio, alpha, traits):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + ("correlated" in traits) * 100 * rng.normal(size=(n, 1))
    X = (X > 0.5).astype(float) if "binary" in traits else X
    X = X[:, rng.integers(0, p, p)] if "twins" in traits else X
    y = X[:, :3].sum(axis=1) + rng.normal(size=n)
    X = X * 10.0 ** rng.integers(-6, 9, p) if "units" in traits else X
    X = X + 1.7e9 * (rng.random(p) < 0.3) if "offset" in traits else X
    model = ElasticNet(alpha, l1_ratio=l1_ratio)
    model.fit(sparse.csr_array(X) if "sparse" in traits else X, y)
    raised = alpha < 1e-25 and l1_ratio == 0  # ridge's least penalty, which leaves six digits
    assert_optimal(X, y, model.coef_, alpha, l1_ratio, 1e-5 if raised else 1e-9)


@pytest.mark.parametrize("shape", [(60, 8), (20, 40), (300, 70)], ids=str)
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_cross_validation_agrees_with_scikit_learn(shape, form):
    X, y, weights = problem(shape)
    options = {"l1_ratio": [0.5, 1], "alphas": 12, "eps": 0.01}
    options["cv"] = KFold(4, shuffle=True, random_state=0)
    ours = ElasticNetCV(**options).fit(form(X), y, weights)
    theirs = reference.ElasticNetCV(**options, **TIGHT).fit(X, y, weights)
    for name in ("alphas_", "mse_path_", "alpha_", "l1_ratio_", "coef_", "intercept_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6, atol=1e-9)
    assert_array_equal(
        ours.coef_path_[:, np.argwhere(ours.alphas_ == ours.alpha_)[0, 1]], ours.coef_
    )


@shapes
def test_the_path_is_the_one_that_lars_traces(shape):
    X, y, _ = problem(shape)
    alphas, coefs, gaps = lasso_path(X, y)
    knots, _, exact = reference.lars_path(X, y, method="lasso")
    assert alphas[0] == pytest.approx(knots[0])
    assert_allclose(coefs, [np.interp(-alphas, -knots, row) for row in exact], atol=1e-8)
    assert gaps.max() < 1e-10


@pytest.mark.parametrize("l1_ratio", [1, 0.1])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_descent_on_the_columns_agrees_with_descent_on_their_products(monkeypatch, form, l1_ratio):
    X, y, weights = problem((20, 600))
    X = np.c_[X[:, :-1] * (X[:, :-1] > 2), 1.7e9 + np.arange(20)]
    model = ElasticNet(0.05, l1_ratio=l1_ratio)
    expected = model.fit(X, y, weights).coef_
    monkeypatch.setattr(working_sets, "gram_path", None)
    monkeypatch.setattr(working_sets, "_suits_gram", lambda *_: False)
    assert_allclose(model.fit(form(X), y, weights).coef_, expected, atol=1e-6)


@pytest.mark.parametrize("positive", [False, True])
def test_a_sparse_path_that_comes_to_need_most_columns(monkeypatch, positive):
    X, y, weights = problem((300, 70))
    X = np.c_[X * (np.quantile(X, 0.8, axis=0) < X), np.zeros(300)]
    options = {"alphas": 20, "fit_intercept": True, "sample_weight": weights, "positive": positive}
    expected = lasso_path(X, y, **options)[1]
    monkeypatch.setattr(elastic_net, "is_tall", lambda *_, **__: False)
    for name in ("_ROOM", "_SMALL_GRAM"):
        monkeypatch.setattr(working_sets, name, 5)
    monkeypatch.setattr(working_sets, "_suits_gram", lambda *_: False)
    assert_allclose(lasso_path(sparse.csr_array(X), y, **options)[1], expected, atol=1e-6)


def test_the_automatic_grid_reaches_columns_in_small_units():
    rng = np.random.default_rng(0)
    X = np.c_[1e7 * rng.normal(size=200), rng.integers(0, 2, 200)]
    y = X @ [1e-7, 5] + 0.1 * rng.normal(size=200)
    assert_allclose(LassoCV().fit(X, y).coef_, [1e-7, 5], rtol=0.02)
    assert LassoCV(eps=1e-3).fit(X, y).coef_[1] == 0


def test_kept_features_are_named():
    X, y, _ = problem((200, 6))
    frame = pd.DataFrame(X, columns=["age", "dose", "noise", "weight", "shoe", "hat"])
    assert Lasso(1.5).fit(frame, y).selected_features_ == ["age", "dose", "weight"]


@shapes
def test_stopping_short_is_reported_with_a_true_bound(shape):
    X, y, _ = problem(shape)
    X += 3 * X[:, :1]

    def objective(model):
        return np.mean((model.predict(X) - y) ** 2) / 2 + 0.01 * np.abs(model.coef_).sum()

    with pytest.warns(KeenfitWarning, match="did not converge"):
        early = Lasso(0.01, max_iter=1).fit(X, y)
    assert 0 < objective(early) - objective(Lasso(0.01).fit(X, y)) <= early.dual_gap_


@shapes
@pytest.mark.parametrize("kind", [Lasso, LassoCV, Ridge, RidgeCV])
def test_a_constant_target_and_a_missing_value(shape, kind):
    X, y, _ = problem(shape)
    model = kind().fit(X, np.full(len(X), 0.1))
    assert (model.intercept_, np.abs(model.coef_).max()) == (0.1, 0)
    X[5, 2] = np.nan
    with pytest.raises(InputError, match="row 5, column 2"):
        kind().fit(X, y)


@pytest.mark.parametrize("shape", [(6000, 70), (200, 6000)], ids=str)
@pytest.mark.parametrize("model", [LassoCV(alphas=10, eps=0.1), RidgeCV(), RidgeCV(cv=3)], ids=str)
def test_same_bits_on_any_thread_count(shape, model):
    X, y, _ = problem(shape)
    one, two = (vars(model.set_params(n_jobs=n).fit(X, y)).copy() for n in (1, 2))
    for name in one.keys() - {"n_jobs"}:
        assert pickle.dumps(one[name]) == pickle.dumps(two[name])


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(200_000, 40), (50_000, 150)], ids=str)
@pytest.mark.parametrize(
    "model",
    [Lasso(), LassoCV(cv=KFold(shuffle=True)), Ridge(), RidgeCV(np.logspace(-3, 3, 50))],
    ids=lambda model: type(model).__name__,
)
def test_tall_data_needs_less_than_a_quarter_of_its_size(shape, model):
    X, y, _ = problem(shape)
    model.set_params(n_jobs=2).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Lasso(-1), "alpha must be"),
        (ElasticNet(l1_ratio=2), "at most 1"),
        (ElasticNetCV(l1_ratio=0), "List alphas"),
        (LassoCV(alphas=[1, np.nan]), "alphas must be"),
        (LassoCV(cv=50), "cv must be between"),
        (Lasso(standardize="yes"), "True or False"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*problem((20, 4)))
