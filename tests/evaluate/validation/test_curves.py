from functools import partial

import numpy as np
import pytest
from sklearn import model_selection as theirs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from keenfit import (
    InputError,
    KeenfitWarning,
    PolynomialRegression,
    cross_validate,
    learning_curve,
    validation_curve,
)

X, y = make_regression(60, 4, noise=20, random_state=0)
IRIS = load_iris(return_X_y=True)
SCALED = make_pipeline(StandardScaler(), Ridge())


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error", "neg_max_error"])
def test_validation_curve_equals_scikit_learns(scoring):
    options = {"param_name": "ridge__alpha", "param_range": [0.1, 10], "scoring": scoring, "cv": 3}
    expected = theirs.validation_curve(SCALED, X, y, **options)
    np.testing.assert_allclose(validation_curve(SCALED, X, y, **options), expected, rtol=1e-12)


@pytest.mark.parametrize("scoring", ["r2", "rmse", "neg_root_mean_squared_error"])
def test_the_best_value_follows_the_metrics_direction(scoring):
    curve = validation_curve(Ridge(), X, y, "alpha", np.array([1e4, 1, 1e2]), scoring=scoring)
    assert curve.best == 1
    frame = curve.to_frame()
    assert frame["alpha"].to_list() == [1e4, 1, 1e2]
    assert frame["validation_std"].to_list() == curve.test_scores.std(axis=1).tolist()


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist])
def test_points_in_order_along_x_do_not_favour_too_low_a_degree(convert):
    x = np.linspace(0, 1, 60)[:, None]
    wave = np.sin(4 * np.pi * x[:, 0]) + np.random.default_rng(0).normal(0, 0.2, 60)
    curve = partial(validation_curve, PolynomialRegression(), convert(x), wave, "degree", range(9))
    assert curve(scoring="rmse", cv=theirs.KFold()).best < 3 < 5 <= curve(scoring="rmse").best


@pytest.mark.parametrize("values", [[None, MinMaxScaler()], ["passthrough", StandardScaler()]])
def test_values_need_not_be_numbers(values):
    curve = validation_curve(SCALED, X, y, "standardscaler", values, cv=2)
    assert curve.to_frame()["standardscaler"].to_list() == list(map(str, values))
    assert not hasattr(values[1], "n_features_in_")


def test_a_value_that_cannot_be_fitted_is_never_the_best():
    with pytest.warns(KeenfitWarning, match="2 of 4 fits failed"):
        curve = validation_curve(KNeighborsClassifier(), *IRIS, "n_neighbors", [100, 3], cv=2)
    assert curve.best == 3


@pytest.mark.parametrize("sizes", [(0.25, 0.5, 1.0), (10, 40)])
def test_an_unshuffled_learning_curve_equals_scikit_learns(sizes):
    options = {"train_sizes": sizes, "shuffle": False, "cv": theirs.ShuffleSplit(3, random_state=0)}
    ours, expected = (f(Ridge(), X, y, **options) for f in (learning_curve, theirs.learning_curve))
    for one, other in zip(ours, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-12)


def test_the_full_size_is_cross_validation():
    options = {"cv": theirs.KFold(3), "sample_weight": 1 + np.arange(60) % 3}
    *_, train, test, fit_times, _ = learning_curve(Ridge(), X, y, return_times=True, **options)
    expected = cross_validate(Ridge(), X, y, **options)
    np.testing.assert_array_equal([train[-1], test[-1]], [*expected.scores["r2"]][::-1])
    assert fit_times.shape == test.shape


@pytest.mark.parametrize("labels", [[0, 1], ["b", "a"]])
@pytest.mark.parametrize("model", [KNeighborsClassifier(1), LogisticRegression()])
def test_sorted_labels_do_not_bend_a_learning_curve(model, labels):
    x = np.r_[0:50, 100:150][:, None]
    curve = learning_curve(model, x, np.repeat(labels, 50), train_sizes=[0.1, 0.5, 1.0], cv=3)
    assert curve.to_frame()["validation_mean"].to_list() == [1, 1, 1]


def test_samples_are_nested_stratified_and_inside_their_fold():
    seen, labels = [], np.repeat([0, 1, 2], [150, 46, 4])

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append(X[:, 0])
            return self

        def predict(self, X):
            return np.zeros(len(X), int)

    folds, rows = [(np.arange(0, 200, 2), np.arange(1, 200, 2))], np.arange(200)[:, None]
    curve = learning_curve(Spy(), rows, labels, cv=folds, train_sizes=[0.03, 0.29, 0.5], n_jobs=1)
    assert curve.train_sizes.tolist() == [3, 29, 50]
    assert set(seen[0]) < set(seen[1]) < set(seen[2]) < set(folds[0][0])
    for sample in seen:
        counts = np.bincount(labels[sample], minlength=3)
        assert counts.min() > 0
        assert np.abs(counts - len(sample) * np.array([0.75, 0.23, 0.02])).max() < 1.5


def test_threads_change_nothing():
    np.testing.assert_array_equal(*(learning_curve(Ridge(), X, y, n_jobs=n)[2] for n in (1, 2)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: validation_curve(SCALED, X, y, "alpha", [1]), "Did you mean 'ridge__alpha'"),
        (lambda: validation_curve(Ridge(), X, y, "alpha", []), "param_range must list"),
        (lambda: validation_curve(Ridge, X, y, "alpha", [1]), "Pass an estimator"),
        (lambda: learning_curve(Ridge(), X, y, scoring=["r2", "mae"]), "one metric"),
        (lambda: learning_curve(Ridge(), X, y, train_sizes=[49]), "from 1 to 48"),
        (lambda: learning_curve(Ridge(), X, y, train_sizes=[0.0, 1.0]), "above 0"),
    ],
)
def test_bad_options(call, message):
    with pytest.raises(InputError, match=message):
        call()
