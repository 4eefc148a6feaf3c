import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.metrics import silhouette_score

from keenfit import KeenfitWarning, KMeans


def blobs(k, rows, columns):
    rng = np.random.default_rng(k)
    centres = np.zeros((k, columns))
    centres[:, :2] = 12 * np.column_stack(np.divmod(np.arange(k), 5))[:, :columns][:, ::-1]
    return centres[np.arange(rows) % k] + rng.normal(size=(rows, columns))


@pytest.mark.parametrize(
    ("k", "rows", "columns"), [(2, 20, 2), (3, 300, 10), (7, 12_000, 2), (20, 600, 2)]
)
def test_the_number_of_blobs_is_found(k, rows, columns):
    model = KMeans("auto", random_state=0).fit(blobs(k, rows, columns))
    assert model.n_clusters_ == k and model.has_clusters_ and len(model.labels_) == rows


def test_an_outlier_does_not_hide_the_clusters():
    model = KMeans("auto", random_state=0).fit(np.vstack([blobs(3, 300, 2), [5e3, 5e3]]))
    assert sorted(np.bincount(model.labels_)) == [1, 100, 100, 100] and model.has_clusters_


def test_a_small_tight_cluster_counts():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    X[:12] += 100
    model = KMeans("auto", random_state=0).fit(X)
    assert sorted(np.bincount(model.labels_)) == [12, 1988] and model.has_clusters_


def test_the_curves():
    X = load_iris().data
    model = KMeans("auto", random_state=0).fit(X)
    counts, inertias, silhouettes = model.curves_.values()
    assert counts.tolist() == list(range(1, 13)) and model.n_clusters_ == 2
    assert_allclose(inertias[:3], [X.var(axis=0).sum() * len(X), 152.348, 78.85], rtol=1e-4)
    assert_allclose(np.nanmax(silhouettes), silhouette_score(X, model.labels_))


@pytest.mark.parametrize("shape", [(60, 2), (500, 1), (500, 2), (400, 20)])
@pytest.mark.parametrize("cloud", ["uniform", "normal", "exponential", "lognormal"])
def test_one_cloud_has_no_clusters(cloud, shape):
    X = getattr(np.random.default_rng(0), cloud)(size=shape) * np.linspace(1, 3, shape[1])
    with pytest.warns(KeenfitWarning, match="no distinct clusters"):
        assert not KMeans("auto", random_state=0).fit(X).has_clusters_


@pytest.mark.parametrize("X", [[[1]], [[1], [2]], [[3, 4]] * 30])
def test_nothing_to_divide(X):
    with pytest.warns(KeenfitWarning, match="no distinct clusters"):
        assert KMeans("auto").fit(X).n_clusters_ == 1


@pytest.mark.parametrize("shape", [(500, 1), (500, 2), (2000, 4)])
def test_the_gaps_between_whole_numbers_are_no_clusters(shape):
    rng = np.random.default_rng(0)
    for X in rng.integers(1, 6, shape), rng.poisson(3, shape) / 7:
        with pytest.warns(KeenfitWarning, match="no distinct clusters"):
            assert not KMeans("auto", random_state=0).fit(X).has_clusters_


def test_ratings_may_form_clusters():
    ratings = np.random.default_rng(0).integers(1, 3, (300, 4))
    ratings[::2] += 3
    model = KMeans("auto", random_state=0).fit(ratings)
    assert model.n_clusters_ == 2 and model.has_clusters_
