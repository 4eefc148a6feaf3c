from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn import neighbors as peer
from sklearn.datasets import load_wine

from keenfit import InputError, KeenfitWarning, NearestCentroid
from keenfit.models.neighbors import class_sums

R = np.random.default_rng


def test_unix_times():
    X = 1.7e9 + np.array([[0], [1], [4], [5]])
    assert NearestCentroid().fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "manhattan"},
        {"shrink_threshold": 2.5},
        {"metric": "manhattan", "shrink_threshold": 0.5},
        {"priors": "empirical"},
        {"priors": [0.9, 0.09, 0.01], "shrink_threshold": 1},
    ],
    ids=str,
)
def test_agrees_with_scikit_learn(options):
    X, y = load_wine(return_X_y=True)
    ours, theirs = NearestCentroid(**options).fit(X, y), peer.NearestCentroid(**options).fit(X, y)
    for name in ("centroids_", "class_prior_", "within_class_std_dev_", "deviations_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-10)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    if "priors" in options:
        np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X))


def test_cosine_compares_directions_with_the_means():
    X, y = R(0).normal(size=(60, 4)), np.arange(60) % 3
    means = [X[y == label].mean(axis=0) for label in range(3)]
    predicted = NearestCentroid("cosine").fit(X, y).predict(X)
    np.testing.assert_array_equal(predicted, cdist(X, means, "cosine").argmin(axis=1))


def test_byte_medians_do_not_wrap():
    model = NearestCentroid("manhattan").fit(np.uint8([[254], [255], [0]]), [0, 0, 1])
    assert model.centroids_.tolist() == [[254.5], [0]]


@pytest.mark.parametrize("kind", ["u1", "f4", "f8"])
def test_merged_blocks_give_correctly_rounded_means_on_any_threads(kind, monkeypatch):
    monkeypatch.setattr(class_sums, "_BLOCK_CELLS", 1)
    X, y = R(0).uniform(0, 256, (900, 3)).astype(kind), np.sort(R(1).integers(0, 3, 900))
    if kind != "u1":
        X[:, 0] += 1.7e9
        X[[0, 250], 1] = 1e15, -1e15
    one, three = (NearestCentroid(n_jobs=n).fit(X, y) for n in (1, 3))
    exact = np.vectorize(Fraction)(X.astype(object))
    means = np.array([exact[y == label].mean(axis=0) for label in range(3)])
    np.testing.assert_array_equal(one.centroids_, means.astype(float))
    variances = ((exact - means[y]) ** 2).sum(axis=0) / (900 - 3)
    np.testing.assert_allclose(one.within_class_std_dev_**2, variances.astype(float), rtol=1e-9)
    np.testing.assert_array_equal(one.deviations_, three.deviations_)


@pytest.mark.parametrize("priors", [[0.5, 0.5], [0.8, 0.2]])
def test_probabilities_follow_bayes_rule(priors):
    model = NearestCentroid(priors=priors).fit([[0], [2], [5], [7]], [0, 0, 1, 1])
    X = np.linspace(-3, 9, 7)[:, None]
    joint = priors * norm.pdf(X, [1, 6], np.sqrt(2))
    expected = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    np.testing.assert_allclose(np.exp(model.predict_log_proba(X)), expected)


@pytest.mark.parametrize("priors", ["uniform", "empirical"])
@pytest.mark.parametrize("method", ["predict_proba", "predict_log_proba", "decision_function"])
def test_the_best_score_is_the_predicted_class(priors, method):
    X, y = load_wine(return_X_y=True)
    model = NearestCentroid(priors=priors).fit(X, y)
    X = np.vstack([X, 1e30 * X, (model.centroids_[1:] + model.centroids_[:-1]) / 2])
    np.testing.assert_array_equal(getattr(model, method)(X).argmax(axis=1), model.predict(X))


def test_constant_columns_and_lone_rows_can_be_shrunk():
    model = NearestCentroid(shrink_threshold=1).fit([[0, 7], [4, 7]], ["a", "b"])
    assert model.centroids_.tolist() == [[0, 7], [4, 7]]
    assert model.predict_proba([[1, 7]]).argmax() == 0


def test_priors_are_normalised_with_a_warning():
    with pytest.warns(KeenfitWarning, match="sum to 1"):
        model = NearestCentroid(priors=[3, 1]).fit([[0], [1]], [0, 1])
    assert model.class_prior_.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("options", "value", "message"),
    [
        ({}, np.nan, "NaN.*row 1"),
        ({}, np.inf, "infinity in row 1"),
        ({}, 1e200, "too large or too small"),
        ({}, 1e-200, "too large or too small"),
        ({"priors": [1]}, 1, "2 non-negative numbers"),
        ({"priors": [0.9, 0.1], "metric": "cosine"}, 1, "Unequal priors"),
        ({"shrink_threshold": -1}, 1, "shrink_threshold"),
    ],
)
def test_refusals_name_the_cause(options, value, message):
    with pytest.raises(InputError, match=message):
        NearestCentroid(**options).fit([[0], [value], [0]], [0, 1, 1])
