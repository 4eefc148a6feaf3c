from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model as reference
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from keenfit import InputError, LinearRegression, Ridge, RidgeCV, cross_validate

ALPHAS = np.array([1.0, 1e-3, 100.0, 10.0])
shapes = pytest.mark.parametrize("shape", [(60, 8), (15, 40), (9, 8), (300, 70)], ids=str)


def problem(shape, outputs=None):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 2, shape) * (rng.random(shape) < 0.6)
    extra = () if outputs is None else (outputs,)
    y = X[:, :4] @ rng.normal(size=(4, *extra)) + 3 * rng.normal(size=(len(X), *extra))
    return X, y, rng.uniform(0.2, 3, len(X))


def exact_ridge(X, y, alpha):
    """The coefficients and then the intercept, in rational arithmetic."""
    A = np.vectorize(Fraction, "O")(np.column_stack([X, np.ones(len(X)), y]))
    table = A[:, :-1].T @ A
    for j in range(X.shape[1]):
        table[j, j] += Fraction(alpha)
    for j in range(len(table)):
        pivot = table[j] / table[j, j]
        table -= np.outer(table[:, j], pivot)
        table[j] = pivot
    return table[:, -1]


def exact_left_out_errors(X, y, alpha):
    def error(i):
        line = exact_ridge(np.delete(X, i, 0), np.delete(y, i), alpha)
        return float(line @ [*map(Fraction, X[i]), 1] - Fraction(y[i])) ** 2

    return np.array([error(i) for i in range(len(X))])


@shapes
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_ridge_agrees_with_scikit_learn(shape, form, fit_intercept):
    X, Y, weights = problem(shape, outputs=2)
    options = {"alpha": np.array([0.5, 20]), "fit_intercept": fit_intercept}
    ours = Ridge(**options).fit(form(X), Y, weights)
    theirs = reference.Ridge(**options).fit(X, Y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-10)
    assert_allclose(ours.predict(form(X)), theirs.predict(X), atol=1e-9)


def test_powers_of_large_numbers():
    x = 100.0 * np.arange(1, 13)
    model = RidgeCV(alphas=[1]).fit(np.c_[x, x**2, x**3, x**4], np.arange(12) % 4)
    assert model.coef_[0] == pytest.approx(0.018524716714, abs=1e-12)
    assert -model.best_score_ == pytest.approx(1.77344302510, abs=1e-10)


def awkward_problems():
    rng = np.random.default_rng(1)
    for name, (n, p) in {"tall": (12, 5), "wide": (6, 8)}.items():
        X, y = rng.normal(size=(n, p)), rng.normal(size=n)
        yield pytest.param(X * 10.0 ** np.linspace(-6, 9, p), y, id=f"{name}-units")
        yield pytest.param(np.c_[X[:, :1] * 1e17, X[:, 1:]], y, id=f"{name}-nanoseconds")
        yield pytest.param(X + 1.7e9, y + 1e6, id=f"{name}-offset")
        yield pytest.param(np.c_[X[:, :1] * 1e7, X[:, :1] * 1e7, X[:, 2:]], y, id=f"{name}-twins")
        yield pytest.param(np.c_[np.full(n, 0.1), X[:, 1:]], y, id=f"{name}-constant")
        yield pytest.param(np.c_[1e9 * np.eye(n, 1), X[:, 1:]], y, id=f"{name}-lone-row")
    yield pytest.param(np.arange(2000.0, 2012)[:, None] ** [1, 2, 3, 4], y.repeat(2), id="years")


@pytest.mark.parametrize(("X", "y"), list(awkward_problems()))
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_any_units_against_exact_arithmetic(X, y, form):
    alphas = [1e-4, 1.0, 1e6]
    model = RidgeCV(alphas, store_cv_results=True).fit(form(X), y)
    for level, alpha in enumerate(alphas):
        exact = exact_ridge(X, y, alpha)[:-1].astype(float)
        effects = {"rtol": 1e-7, "atol": 1e-10}
        for coef in (Ridge(alpha).fit(form(X), y).coef_, model.coef_path_[:, level]):
            assert_allclose(coef * X.std(axis=0), exact * X.std(axis=0), **effects)
    assert_allclose(model.cv_results_[:, 1], exact_left_out_errors(X, y, 1.0), rtol=1e-5)


@shapes
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error", "explained_variance"])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"alpha_per_target": True}])
def test_leave_one_out_agrees_with_scikit_learn(shape, scoring, options):
    X, Y, weights = problem(shape, outputs=2)
    ours, theirs = (
        kind(ALPHAS, scoring=scoring, store_cv_results=True, **options).fit(X, Y, weights)
        for kind in (RidgeCV, reference.RidgeCV)
    )
    for name in ("alpha_", "best_score_", "cv_results_", "coef_", "intercept_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6, atol=1e-8)


@shapes
def test_rows_without_weight_change_nothing(shape):
    X, y, weights = problem(shape)
    weights[:2] = 0
    ours, fewer = (
        RidgeCV(ALPHAS, scoring="r2", store_cv_results=True).fit(X[s:], y[s:], weights[s:])
        for s in (0, 2)
    )
    assert_allclose(ours.cv_scores_, fewer.cv_scores_, rtol=1e-6)
    assert_allclose(ours.cv_results_[:2, 0], Ridge().fit(X, y, weights).predict(X[:2]))


@shapes
@pytest.mark.parametrize(
    "cv", [3, ShuffleSplit(3, test_size=3, random_state=0), TimeSeriesSplit(2)]
)
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_folds_agree_with_scikit_learn(shape, cv, scoring):
    X, y, weights = problem(shape)
    ours, theirs = (
        kind(ALPHAS, cv=cv, scoring=scoring).fit(X, y, weights)
        for kind in (RidgeCV, reference.RidgeCV)
    )
    for name in ("alpha_", "best_score_", "coef_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7)


@pytest.mark.parametrize("shape", [(20, 4), (12, 20)])
def test_standardising_happens_inside_each_fold(shape):
    X, y, _ = problem(shape)
    X[0, 0] = 40
    pipeline = make_pipeline(StandardScaler(), reference.Ridge(3))
    search = GridSearchCV(pipeline, {"ridge__alpha": ALPHAS}, cv=KFold(3)).fit(X, y)
    folded = RidgeCV(ALPHAS, cv=3, standardize=True).fit(X, y)
    assert_allclose(folded.cv_scores_, search.cv_results_["mean_test_score"])
    assert_allclose(folded.predict(X), search.predict(X))
    errors = (cross_val_predict(pipeline, X, y, cv=LeaveOneOut()) - y) ** 2
    assert_allclose(RidgeCV([3], standardize=True).fit(X, y).best_score_, -errors.mean())


def test_an_error_is_minimised_and_one_row_folds_are_scored():
    X, y, _ = problem((60, 8))
    usual = RidgeCV(ALPHAS).fit(X, y)
    assert RidgeCV(ALPHAS, scoring="rmse").fit(X, y).alpha_ == usual.alpha_
    assert_allclose(RidgeCV(ALPHAS, cv=LeaveOneOut()).fit(X, y).cv_scores_, usual.cv_scores_)


def test_a_large_sparse_matrix_is_solved_by_iterating():
    rng = np.random.default_rng(0)
    X, y = rng.random((1010, 1100)) * (rng.random((1010, 1100)) < 0.01), rng.normal(size=1010)
    X[:, 0] = np.arange(len(X)) % 7
    expected = reference.Ridge().fit(X, y).coef_
    X[:, 0] += 1.7e9
    assert_allclose(Ridge().fit(sparse.csr_array(X), y).coef_, expected, atol=1e-9)


@shapes
def test_positive_coefficients(shape):
    X, y, weights = problem(shape)
    theirs = reference.Ridge(5, positive=True, tol=1e-12).fit(X, y, weights)
    assert_allclose(Ridge(5, positive=True).fit(X, y, weights).coef_, theirs.coef_, atol=1e-5)


@shapes
def test_no_penalty_is_the_shortest_least_squares_fit(shape):
    X, y, _ = problem(shape)
    X[:, 0] = X[:, 1] / 3 + X[:, 2]
    assert_allclose(Ridge(0).fit(X, y).coef_, LinearRegression().fit(X, y).coef_)
    scores = RidgeCV([0, 1e-9], cv=3).fit(X, y).cv_scores_
    assert scores[0] == pytest.approx(scores[1], rel=1e-4)


def test_dependent_rows_with_almost_no_penalty():
    X, y, _ = problem((10, 30))
    X[1] = X[0]
    fitted = Ridge(1e-30).fit(X, y).predict(X)
    assert_allclose(fitted, [y[:2].mean(), y[:2].mean(), *y[2:]], atol=1e-4)


def test_cross_validate_gets_the_scores_of_refitting():
    X, y, _ = problem((300, 70))
    theirs = cross_validate(make_pipeline(StandardScaler(), reference.Ridge(9)), X, y)
    assert_allclose(
        cross_validate(Ridge(9, standardize=True), X, y)["test_score"], theirs["test_score"]
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Ridge(-1), "alpha must be a number, 0 or more"),
        (Ridge([1, 2]), "one alpha or 1"),
        (Ridge(solver="magic"), "solver must be one of"),
        (RidgeCV([0, 1]), "above 0"),
        (RidgeCV([]), "alphas is empty"),
        (RidgeCV(cv=3, store_cv_results=True), "cv=None"),
        (RidgeCV(scoring=["r2", "rmse"]), "one metric"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*problem((20, 4)))


@pytest.mark.parametrize("kind", [Ridge, RidgeCV])
def test_a_column_of_targets_gives_a_vector_of_one_intercept(kind):
    X, y = 1.7e9 + np.arange(6.0)[:, None], np.array([1.0, 3, 2, 5, 4, 7])
    column, flat = kind().fit(X, y[:, None]), kind().fit(X, y)
    assert column.intercept_.tolist() == [flat.intercept_]
    assert column.predict(X).tolist() == flat.predict(X).tolist()
    assert column.equation() == flat.equation()
