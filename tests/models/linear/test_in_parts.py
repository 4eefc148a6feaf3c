"""Fits from parts, and fits a batch at a time, against the fit of all the rows in memory."""

import pickle
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit

from keenfit import (
    ElasticNet,
    ElasticNetCV,
    Lasso,
    LassoCV,
    LinearRegression,
    PolynomialRegression,
    Ridge,
    RidgeCV,
    load,
    save,
)
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts
from keenfit.errors import InputError

ALPHAS = np.logspace(-2, 3, 6)
FIXED = [
    LinearRegression(),
    LinearRegression(fit_intercept=False, positive=True),
    PolynomialRegression(3),
    PolynomialRegression(2, fit_intercept=False),
    Ridge(3.0),
    Ridge(0.0),
    Ridge(3.0, standardize=True),
    Lasso(0.05),
    ElasticNet(0.05, standardize=True),
]
PASSES = [
    *((model, 1 + isinstance(model, PolynomialRegression)) for model in FIXED),
    (PolynomialRegression("auto"), 2),
    (RidgeCV(ALPHAS), 2),
    (RidgeCV(ALPHAS, scoring="r2"), 2),
    (RidgeCV(ALPHAS, standardize=True), 2),
    (RidgeCV(ALPHAS, cv=4), 2),
    (RidgeCV(ALPHAS, cv=TimeSeriesSplit(3), scoring="neg_root_mean_squared_error"), 3),
    (LassoCV(alphas=8), 2),
    (ElasticNetCV(alphas=8, l1_ratio=[0.3, 0.9], cv=3), 2),
]


@dataclass(frozen=True)
class Shipped(LocalParts):
    """Counts its passes, and pickles what a cluster would."""

    passes: list = field(default_factory=list)

    def each(self, function, *beside):
        self.passes.append(1)
        results = super().each(pickle.loads(pickle.dumps(function)), *beside)
        return (pickle.loads(pickle.dumps(result)) for result in results)


def in_parts(X, y, weights=None, cuts=(1, 1, 70, 171), names=None):
    spans = [slice(*span) for span in pairwise([0, *cuts, len(y)])]
    loaders = [partial(Block, X[s], y[s], None if weights is None else weights[s]) for s in spans]
    return Shipped(loaders, X.shape[1], names)


def synthetic(rows=233, columns=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X.sum(axis=1) + 0.3 * X[:, 0] ** 2 + rng.normal(size=rows)
    X[:, 0] += 2000
    weights = rng.uniform(0.2, 3, rows)
    weights[:1] = weights[100:110] = 0
    return X, y, weights


def assert_same_fit(ours, expected, rtol=1e-9):
    for name in ("coef_", "intercept_", "alpha_", "degree_", "cv_scores_", "mse_path_"):
        if hasattr(expected, name):
            found, wanted = getattr(ours, name), getattr(expected, name)
            assert np.shape(found) == np.shape(wanted)
            assert_allclose(found, wanted, rtol=rtol, atol=1e-13, err_msg=name)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("model", "passes"), PASSES, ids=repr)
def test_parts_give_the_fit_in_memory_in_few_passes(model, passes, weighted):
    X, y, weights = synthetic()
    weights = weights if weighted else None
    parts = in_parts(X, y, weights)
    assert_same_fit(clone(model).fit(parts), clone(model).fit(X, y, weights))
    assert len(parts.passes) == passes


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(), RidgeCV(alpha_per_target=True)])
@pytest.mark.parametrize(("rows", "outputs"), [(233, 1), (233, 2), (12, 2)])
def test_sparse_parts_and_columns_of_targets(model, rows, outputs):
    X, y, _ = synthetic(rows, 14)
    X, Y = csr_array(X * (X > 1)), np.column_stack([y, y**2])[:, :outputs]
    assert_same_fit(clone(model).fit(in_parts(X, Y, cuts=(5,))), clone(model).fit(X, Y))


@pytest.mark.parametrize("rows", [233, 70_000])
def test_rows_sorted_by_their_target_get_the_same_shuffled_folds(rows):
    X, y, _ = synthetic(rows)
    X, y = X[y.argsort()], np.sort(y)
    model = RidgeCV(ALPHAS, cv=5).fit(in_parts(X, y))
    assert_same_fit(model, RidgeCV(ALPHAS, cv=5).fit(X, y))
    assert model.best_score_ > 0.5


def test_listed_folds_even_where_the_errors_cancel():
    X, _, _ = synthetic()
    y, folds = X @ [1, 2, 3], np.arange(len(X)) ** 2 % 7 % 3
    parts, model = in_parts(X, y), LassoCV(alphas=8, eps=1e-6, cv=PredefinedSplit(folds))
    assert_same_fit(clone(model).fit(parts), model.fit(X, y), 1e-5)
    for model in (LinearRegression(), Ridge()):
        for fold, ours in enumerate(model.fit_folds(parts, None, PredefinedSplit(folds))):
            assert_same_fit(ours, clone(model).fit(X[folds != fold], y[folds != fold]))


@pytest.mark.parametrize("model", [LinearRegression(), PolynomialRegression(), Ridge(), LassoCV()])
def test_bad_parts_are_named(model):
    X, y, _ = synthetic()
    with pytest.raises(InputError, match="zero in every row"):
        model.fit(in_parts(X, y, np.zeros(len(y))))
    with pytest.raises(InputError, match="no rows"):
        model.fit(in_parts(X[:0], y[:0], cuts=()))
    X[75, 1] = np.nan
    with pytest.raises(InputError, match=r"NaN .* row 5, column 'b'"):
        model.fit(in_parts(X, y, names=("a", "b", "c")))


@pytest.mark.parametrize("forgetting", [1.0, 0.9])
@pytest.mark.parametrize("model", FIXED, ids=repr)
def test_one_row_at_a_time_loses_no_digits(model, forgetting):
    X, y, weights = (part[1:61] for part in synthetic())
    ours = clone(model)
    for row in range(len(y)):
        ours.partial_fit(X[[row]], y[[row]], weights[[row]], forgetting=forgetting)
    faded = weights * forgetting ** np.arange(len(y))[::-1]
    assert_same_fit(ours, clone(model).fit(X, y, faded), 1e-11)


@pytest.mark.parametrize("unit", [1.0, 1e-18])
def test_a_high_degree_survives_sorted_rows(unit):
    x = np.linspace(0, 9, 80)[:, None] ** 2 * unit
    y, ours = np.sin(np.linspace(0, 9, 80)), PolynomialRegression(15)
    for row in range(len(y)):
        ours.partial_fit(x[[row]], y[[row]])
    assert_allclose(ours.coef_, PolynomialRegression(15).fit(x, y).coef_, rtol=1e-12)


@pytest.mark.parametrize("first", [8, 150])
@pytest.mark.parametrize(
    "model", [LinearRegression(), PolynomialRegression(1), Ridge(), Lasso(0.1)]
)
def test_a_saved_fit_goes_on_learning(model, first, tmp_path):
    X, y, _ = synthetic(columns=70)
    save(clone(model).fit(X[:first], y[:first]), tmp_path / "model")
    ours = load(tmp_path / "model").partial_fit(in_parts(X[first:], y[first:], cuts=(9,)))
    assert_same_fit(ours, clone(model).fit(X, y))


def test_what_cross_validation_chose_is_kept():
    X, y, _ = synthetic()
    for model, fixed in [
        (RidgeCV(ALPHAS), lambda chosen: Ridge(chosen.alpha_)),
        (LassoCV(alphas=8), lambda chosen: Lasso(chosen.alpha_)),
        (PolynomialRegression("auto"), lambda chosen: PolynomialRegression(chosen.degree_)),
    ]:
        expected = fixed(clone(model).fit(X[:60], y[:60])).fit(X, y)
        assert_same_fit(model.partial_fit(X[:60], y[:60]).partial_fit(X[60:], y[60:]), expected)


@pytest.mark.parametrize("model", [LinearRegression(), PolynomialRegression(), Ridge()])
def test_a_failed_update_changes_nothing(model):
    X, y, _ = synthetic()
    before = pickle.dumps(model.fit(X, y))
    for bad, message in [
        (partial(model.partial_fit, X * [1, np.nan, 1], y), "NaN"),
        (partial(model.partial_fit, X[:, :2], y), "features"),
        (partial(model.partial_fit, in_parts(X[:, :2], y)), "columns"),
        (partial(model.partial_fit, X + 9, np.column_stack([y, y])), "2 column"),
        (partial(model.partial_fit, X, y, forgetting=0), "forgetting"),
    ]:
        with pytest.raises(InputError, match=message):
            bad()
        assert pickle.dumps(model) == before


@pytest.mark.parametrize("model", [LinearRegression(), Ridge()])
def test_a_wide_fit_keeps_no_summary_and_says_so(model):
    X, y, _ = synthetic(20, 300)
    assert len(pickle.dumps(model.fit(X, y))) < 50_000
    with pytest.raises(InputError, match="too many columns"):
        model.partial_fit(X, y)
    ours = clone(model).partial_fit(X[:9], y[:9]).partial_fit(X[9:], y[9:])
    assert_allclose(ours.coef_, model.coef_, atol=1e-12)


def test_forgotten_rows_do_not_narrow_the_errors():
    rng, model = np.random.default_rng(0), LinearRegression()
    for _ in range(60):
        x = rng.normal(size=(50, 1))
        model.partial_fit(x, x[:, 0] + rng.normal(size=50), forgetting=0.8)
    summary = model.summary()
    assert summary.rows == pytest.approx(50 / (1 - 0.8), rel=1e-4)
    assert summary.residual_std == pytest.approx(1, abs=0.1)
    assert_allclose(summary.std_error, 250**-0.5, rtol=0.15)
    assert_array_equal(model.predict_interval([[0.0]]).round(), [[-2, 2]])
