"""The short ways give the numbers that refitting each fold gives."""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, LeaveOneOut, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from keenfit import (
    InputError,
    KeenfitWarning,
    KNeighborsClassifier,
    KNeighborsRegressor,
    Lasso,
    LinearRegression,
    PolynomialRegression,
    Ridge,
    bias_variance,
    cross_validate,
    learning_curve,
    validation_curve,
)

rng = np.random.default_rng(0)
X = rng.normal(size=(48, 3))
y = np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, 48)
GRID, LABELS = rng.integers(3, size=(48, 2)), rng.choice(["a", "b", "c"], 48)  # many ties
WEIGHTS = rng.integers(4, size=48)
FOLDS = {
    "count": {"cv": 4},
    "groups": {"cv": 3, "groups": np.arange(48) % 7},
    "shuffled": {"cv": KFold(5, shuffle=True, random_state=0)},
    "repeated": {"cv": RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)},
    "forward": {"cv": TimeSeriesSplit(2)},
    "partial": {"cv": ShuffleSplit(3, train_size=20, test_size=8, random_state=0)},
    "drawn twice": {"cv": [(rng.integers(30, size=40), rng.integers(30, 48, 8)) for _ in range(2)]},
}


def both_ways(call):
    short = call()
    with patch("keenfit.evaluate.validation.shortcuts.offers", return_value=False):
        return short, call()


def assert_same_folds(model, X, y, **options):
    short, long = both_ways(partial(cross_validate, model, X, y, scoring=["mse", "mae"], **options))
    for key in long.keys() - {"fit_time", "score_time"}:
        np.testing.assert_allclose(short[key], long[key], rtol=1e-10)
    np.testing.assert_allclose(short.predictions, long.predictions, rtol=1e-10)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("folds", FOLDS)
@pytest.mark.parametrize(
    "model", [LinearRegression(), Ridge(3), pytest.param(Lasso(0.05), marks=pytest.mark.slow)]
)
def test_all_folds_from_one_pass(model, folds, weights):
    assert_same_folds(model, X, y, sample_weight=weights, **FOLDS[folds])


@pytest.mark.parametrize(
    ("model", "X", "y", "options"),
    [
        (LinearRegression(), X, y, {"cv": LeaveOneOut(), "return_train_score": False}),
        (LinearRegression(), X, y, {"params": {"sample_weight": WEIGHTS}}),
        (LinearRegression(), X, y[:, None], {}),
        (LinearRegression(), X, np.c_[y, X[:, 2] ** 2], {}),
        (LinearRegression(), pd.DataFrame(X, columns=list("abc")), pd.Series(y), {}),
        (LinearRegression(), sparse.csc_array(X * (X > 0)), y, {}),
        (LinearRegression(), X + [0, 1.7e9, 0], y, {}),  # noqa: RUF005
        (LinearRegression(), np.c_[X, X[:, 0], np.arange(48) == 3], y, {}),
        (LinearRegression(fit_intercept=False, positive=True), X, np.c_[y, y**2], {}),
        (make_pipeline(StandardScaler(), LinearRegression()), X, y, {"sample_weight": WEIGHTS}),
    ],
)
def test_all_folds_of_awkward_data(model, X, y, options):
    assert_same_folds(model, X, y, **options)


def test_least_squares_neither_refits_nor_predicts_fold_by_fold():
    with patch.multiple(LinearRegression, fit=None, predict=None):
        assert cross_validate(LinearRegression(), X, y, error_score="raise").mean > 0.7


def test_one_job_starts_no_thread_and_gives_the_same_bits():
    X = np.random.default_rng(0).normal(size=(60_000, 20))
    call = partial(cross_validate, LinearRegression(), X, np.sin(X[:, 0]), cv=3)
    with patch("threading.Thread.start", side_effect=AssertionError):
        alone = call(n_jobs=1)
    np.testing.assert_array_equal(alone.predictions, call(n_jobs=2).predictions)


def test_a_learning_curve_takes_the_same_way():
    short, long = both_ways(partial(learning_curve, LinearRegression(), X, y, train_sizes=[9, 38]))
    np.testing.assert_allclose(short[1:], long[1:], rtol=1e-10)


def test_a_subclass_that_fits_otherwise_is_refitted():
    class Doubled(LinearRegression):
        def fit(self, X, y):
            return super().fit(X, 2 * y)

    plain, doubled = (cross_validate(kind(), X, y) for kind in (LinearRegression, Doubled))
    np.testing.assert_allclose(doubled.predictions, 2 * plain.predictions)


def test_a_bad_value_is_named_by_its_row_in_the_users_data():
    holed = X.copy()
    holed[40, 1] = np.nan
    with pytest.raises(InputError, match="row 40, column 1"):
        cross_validate(LinearRegression(), holed, y)


ALONG = {
    "classes": (KNeighborsClassifier(), GRID, LABELS, "n_neighbors", [4, 1, 2, 9]),
    "numbers": (KNeighborsRegressor(weights="distance"), GRID, y, "n_neighbors", np.arange(1, 5)),
    "degree": (PolynomialRegression(), X[:, :1], y, "degree", [3, 0, 1, 5]),
    "surface": (PolynomialRegression(), X[:, :2], y, "degree", [1, 2]),
    "pipeline": (
        make_pipeline(StandardScaler(), make_pipeline(KNeighborsRegressor())),
        X,
        y,
        "pipeline__kneighborsregressor__n_neighbors",
        [1, 6],
    ),
}


@pytest.mark.parametrize("folds", FOLDS)
@pytest.mark.parametrize("case", ALONG)
def test_all_values_from_one_fit(case, folds):
    short, long = both_ways(partial(validation_curve, *ALONG[case], **FOLDS[folds]))
    np.testing.assert_allclose(short, long, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("classes", {"scoring": "log_loss"}),
        ("classes", {"scoring": "roc_auc"}),
        ("numbers", {"scoring": "neg_max_error"}),
        ("degree", {"sample_weight": WEIGHTS}),
    ],
)
def test_all_values_with_other_scores(case, options):
    short, long = both_ways(partial(validation_curve, *ALONG[case], cv=3, **options))
    np.testing.assert_allclose(short, long, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("case", ALONG)
def test_bias_and_variance_of_all_values_from_one_fit(case):
    *given, name, values = ALONG[case]
    call = partial(bias_variance, *given, param_name=name, param_range=values, n_rounds=4)
    np.testing.assert_allclose(*(curve.to_frame() for curve in both_ways(call)), rtol=1e-9)


def test_every_k_takes_one_search_a_fold():
    search = KNeighborsClassifier.kneighbors
    with patch.object(KNeighborsClassifier, "kneighbors", autospec=True, side_effect=search) as spy:
        validation_curve(*ALONG["classes"], cv=3)
    assert spy.call_count == 3


def test_a_k_that_is_too_large_spoils_no_other():
    with pytest.warns(KeenfitWarning, match="2 of 4 fits failed"):
        curve = validation_curve(KNeighborsRegressor(), X, y, "n_neighbors", [3, 30], cv=2)
    assert np.isnan(curve.test_scores).tolist() == [[False, False], [True, True]]
