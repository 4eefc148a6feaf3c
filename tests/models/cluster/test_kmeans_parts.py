"""Rows in parts give the steps of rows in memory, in few passes."""

import numpy as np
import pytest
from lloyd_oracle import KINDS, plain_lloyd
from numpy.testing import assert_allclose, assert_array_equal
from rows_in_parts import in_parts

from keenfit import KMeans, load, save
from keenfit.errors import InputError, KeenfitWarning
from keenfit.models.cluster import sample


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1)  # so 2,048 rows


@pytest.mark.parametrize("kind", KINDS)
def test_the_steps_are_those_in_memory(kind, either_way):
    rng = np.random.default_rng(0)
    X = KINDS[kind](rng, (4000, 3))
    weights = rng.exponential(size=len(X)) * (np.arange(len(X)) > 1000)
    start = X[X.any(axis=1)][-7:]
    whole = KMeans(7, init=start).fit(X, sample_weight=weights)
    model = KMeans(7, init=start).fit(in_parts(X, weights=weights, size=900))
    assert_allclose(model.cluster_centers_, whole.cluster_centers_, rtol=1e-14)
    assert_allclose(model.inertia_, whole.inertia_, rtol=1e-9)
    assert (model.n_iter_, model.converged_) == (whole.n_iter_, True)


def test_many_steps_share_a_pass():
    X, loads = np.random.default_rng(0).normal(size=(20_000, 2)), []
    model = KMeans(6, init=X[:6]).fit(in_parts(X, size=5000, loads=loads))
    assert_allclose(model.cluster_centers_, plain_lloyd(X, X[:6], model.n_iter_)[0])
    assert loads.count(0) < model.n_iter_ / 2


@pytest.mark.parametrize("settings", [{"tol": 1e-3}, {"max_iter": 3}, {"init": [[0], [0], [99]]}])
def test_stopping_and_empty_clusters(settings):
    X = np.random.default_rng(0).normal(size=(3000, 1)).round(1)
    settings = {"init": X[:3], **settings}
    whole, model = (KMeans(3, **settings).fit(rows) for rows in (X, in_parts(X, size=700)))
    assert_allclose(model.cluster_centers_, whole.cluster_centers_)
    assert (model.n_iter_, model.converged_) == (whole.n_iter_, whole.converged_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_the_sizes_of_the_parts_change_nothing(init):
    X = np.random.default_rng(0).integers(0, 30, (5000, 2))
    fits = [KMeans(5, init=init, random_state=0).fit(in_parts(X, size=n)) for n in (777, 5000)]
    assert_array_equal(*(model.cluster_centers_ for model in fits))


def test_rare_far_clusters_are_found_in_sorted_rows():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [20, 0], [0, 20], [3000, 0], [0, 3000]])
    X = centres.repeat([20_000, 20_000, 20_000, 2, 2], axis=0) + rng.normal(size=(60_004, 2))
    model = KMeans(5, random_state=0).fit(in_parts(X, size=9000))
    assert sorted(model.summary_[1]) == [2, 2, 20_000, 20_000, 20_000]


@pytest.mark.parametrize("rows", [300, 3000])
def test_the_number_is_chosen_and_the_model_is_whole(rows, tmp_path):
    rng = np.random.default_rng(0)
    X = 10 * np.eye(3)[rng.integers(0, 3, rows)] + rng.normal(size=(rows, 3))
    model = KMeans("auto", random_state=0)
    labels = model.fit_predict(in_parts(X, size=170))
    assert (model.n_clusters_, hasattr(model, "labels_")) == (3, False)
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict(X), labels)
    assert_allclose(model.inertia_, -model.score(X))


def test_bad_parts_are_named():
    X = np.zeros((3000, 2))
    with pytest.warns(KeenfitWarning, match="only 1 distinct"):
        KMeans(2, random_state=0).fit(in_parts(X, size=999))
    for rows, weights, message in [
        (X[:0], None, "no rows"),
        (X[:1], None, "n_samples=1"),
        (X, np.zeros(3000), "zero in every row"),
        (X + 1e200, None, "too large"),
        (np.vstack([X, [[0, np.nan]]]), None, "NaN"),
    ]:
        with pytest.raises(InputError, match=message):
            KMeans(2).fit(in_parts(rows, weights=weights, size=999))
