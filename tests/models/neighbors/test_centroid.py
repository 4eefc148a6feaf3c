import pickle
from fractions import Fraction

import numpy as np
import pytest
from rows_in_parts import in_parts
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


def assert_same_fit(model, whole):
    np.testing.assert_array_equal(model.classes_, whole.classes_)
    np.testing.assert_array_equal(model.centroids_, whole.centroids_)
    np.testing.assert_allclose(model.within_class_std_dev_, whole.within_class_std_dev_, rtol=1e-6)
    np.testing.assert_array_equal(model.class_prior_, whole.class_prior_)


def sorted_classes():
    """The last class in the alphabet comes first. One column is far from 0, and one has ties."""
    X = R(0).standard_cauchy((401, 3)) + np.array([0, 1.7e9, 0])
    X[:, 2] = X[:, 2].round()
    return X, np.array(["zebra", "cat", "ox"]).repeat([200, 200, 1])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_parts_give_the_fit_in_memory(metric):
    (X, y), loads = sorted_classes(), []
    model = NearestCentroid(metric).fit(in_parts(X, y, size=70, loads=loads))
    assert_same_fit(model, NearestCentroid(metric).fit(X, y))
    assert loads.count(0) <= (1 if metric == "euclidean" else 7)


def test_batches_give_the_fit_on_all_rows():
    (X, y), model = sorted_classes(), NearestCentroid(priors="empirical")
    for start in range(0, 300, 30):
        model.partial_fit(X[start : start + 30], y[start : start + 30])
    model.partial_fit(in_parts(X[300:], y[300:], size=40))
    assert_same_fit(model, NearestCentroid(priors="empirical").fit(X, y))
    assert not hasattr(NearestCentroid("manhattan"), "partial_fit")


def test_forgetting_weighs_the_earlier_rows():
    X, y = R(0).normal(size=(30, 2)), np.arange(30) % 3
    model = NearestCentroid().fit(X[:20], y[:20]).partial_fit(X[20:], y[20:], forgetting=0.25)
    weights = np.where(np.arange(30) < 20, 0.25, 1)
    means = np.array([np.average(X[y == c], 0, weights[y == c]) for c in range(3)])
    np.testing.assert_allclose(model.centroids_, means)
    variances = weights @ (X - means[y]) ** 2 / (weights.sum() - 3)
    np.testing.assert_allclose(model.within_class_std_dev_**2, variances)
    for _ in range(5):  # a class that is never seen again keeps its place
        model.partial_fit(X[:2], y[:2], forgetting=1e-100)
    np.testing.assert_allclose(model.centroids_, [X[0], X[1], means[2]])


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[np.nan]], [7], {}, "NaN"),
        ([[1, 2]], [0], {}, "features"),
        ([[1]], ["a"], {}, "text"),
        ([[1]], [7], {}, "priors must be 3"),
        ([[1]], [0], {"classes": [0]}, "not in classes"),
        ([[1]], [0], {"forgetting": 0}, "forgetting"),
    ],
)
def test_a_failed_batch_changes_nothing(X, y, options, message):
    model = NearestCentroid(priors=[0.5, 0.5]).fit([[0], [4]], [0, 1])
    before = pickle.dumps(model)
    with pytest.raises(InputError, match=message):
        model.partial_fit(X, y, **options)
    assert pickle.dumps(model) == before
