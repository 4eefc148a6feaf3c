import tracemalloc

import numpy as np
import pytest
from lloyd_oracle import nearest_centres
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from keenfit import InputError, KeenfitWarning, KMeans

SQUARES = np.arange(20.0)[:, None] ** 2


def grid(side, spacing=10):
    nodes = spacing * np.indices((side, side)).reshape(2, -1).T
    return (nodes[:, None] + [[1, 1], [1, -1], [-1, 1], [-1, -1]]).reshape(-1, 2)


def test_rows_far_from_zero_are_predicted_as_they_were_labelled():
    X = 1.7e9 + np.array([[0], [1], [2], [10], [11], [12]])
    model = KMeans(2, random_state=0).fit(X)
    assert sorted(model.cluster_centers_.ravel() - 1.7e9) == [1, 11]
    assert_array_equal(model.predict(X), model.labels_)
    assert model.inertia_ == -model.score(X) == 4
    assert_array_equal(model.transform(X), cdist(X, model.cluster_centers_))


@pytest.mark.parametrize(("side", "spacing"), [(5, 10), (5, 7), (10, 10)])
def test_every_seed_finds_every_node_of_a_grid(side, spacing):
    for seed in range(40):
        model = KMeans(side**2, random_state=seed).fit(grid(side, spacing))
        assert model.inertia_ == 8 * side**2


def test_every_seed_finds_the_best_known_clusters_of_iris():
    X = load_iris().data
    assert max(KMeans(3, random_state=seed).fit(X).inertia_ for seed in range(40)) < 78.86


def test_a_sampled_start_finds_rare_clusters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 2)) + rng.choice([-1e4, 1e4], (50_000, 1))
    X[:6] = np.repeat([[0, 0], [0, 5e3], [5e3, 0]], 2, axis=0)
    for seed in range(20):
        assert sorted(np.bincount(KMeans(5, random_state=seed).fit_predict(X)))[:3] == [2, 2, 2]


@pytest.mark.parametrize("max_iter", [1, 300])
@pytest.mark.parametrize("start", [np.zeros((15, 1)), 1e6 + SQUARES[:15], "random"])
def test_no_cluster_is_left_empty(start, max_iter):
    X = SQUARES.repeat(3, axis=0)
    model = KMeans(15, init=start, max_iter=max_iter, random_state=0).fit(X)
    assert len(set(model.labels_)) == 15
    assert_array_equal(model.labels_, nearest_centres(X, model.cluster_centers_))


def test_too_few_distinct_rows():
    with pytest.warns(KeenfitWarning, match="only 2 distinct rows"):
        model = KMeans(4).fit([[0.1], [0.7]] * 3, sample_weight=np.arange(1, 7) / 7)
    assert model.inertia_ == 0 and set(model.cluster_centers_.ravel()) == {0.1, 0.7}


def test_a_weight_counts_as_copies_of_its_row():
    rng = np.random.default_rng(0)
    X, times = rng.normal(size=(200, 3)), rng.integers(0, 4, 200)
    weighted = KMeans(5, init=X[:5]).fit(X, sample_weight=times)
    repeated = KMeans(5, init=X[:5]).fit(X.repeat(times, axis=0))
    assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
    assert_allclose(weighted.score(X, sample_weight=times), -repeated.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_a_row_that_weighs_nothing_gets_no_centre(init):
    model = KMeans(2, init=init).fit([[0], [1], [1000]], sample_weight=[1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [0, 1]


@pytest.mark.parametrize("weight", [1e-300, 1e300])
def test_weights_whose_costs_would_vanish_or_overflow(weight):
    with pytest.raises(InputError, match="largest sample_weight"):
        KMeans().fit(SQUARES, sample_weight=np.full(20, weight))


def test_sparse_rows_and_a_function_for_the_start():
    model = KMeans(4, init=lambda X, k, random_state: X[::4]).fit(csr_array(grid(2)))
    assert_array_equal(model.predict(csr_array(grid(2))), np.arange(4).repeat(4))


@pytest.mark.slow
def test_bytes_are_not_widened():
    X = np.random.default_rng(0).integers(0, 256, (100_000, 400), np.uint8)
    model = KMeans(3, max_iter=2).fit(X[:5000])
    tracemalloc.start()
    model.fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X.nbytes  # float32 would be 4


@pytest.mark.parametrize("size", [1, 4, 16, 20])
def test_small_batches_fill_every_cluster(size):
    for seed in range(5):
        model, rng = KMeans(15, random_state=seed), np.random.default_rng(seed)
        for epoch in range(16):
            for batch in np.split(rng.permutation(SQUARES), range(size, 20, size)):
                assert_array_equal(model.partial_fit(batch).labels_, model.predict(batch))
            assert len(set(model.predict(SQUARES))) == 15, epoch


def test_sorted_batches_find_what_one_fit_finds():
    rng = np.random.default_rng(0)
    X = (grid(3, 30)[::4, None] + rng.normal(size=(9, 1000, 2))).reshape(-1, 2)
    model = KMeans(9, random_state=0)
    for batch in np.split(X, 30):
        model.partial_fit(batch)
    assert len(model.summary_[0]) == 9 and model.summary_[1].sum() == len(X)
    assert_allclose(model.score(X), KMeans(9, random_state=0).fit(X).score(X))


def test_a_batch_goes_on_from_a_fit_and_a_bad_one_changes_nothing():
    model = KMeans(2, init=[[0], [9]]).fit([[0], [2], [10]])
    with pytest.raises(InputError, match="row 1, column 0"):
        model.partial_fit([[1], [np.nan]])
    assert model.partial_fit([[4]]).cluster_centers_.tolist() == [[2], [10]]
    with pytest.raises(InputError, match="n_clusters was 2"):
        model.set_params(n_clusters=3).partial_fit([[4]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 21}, "n_samples=20"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"init": "best"}, "init must be one of"),
        ({"init": np.zeros((3, 1))}, r"shape \(8, 1\)"),
        ({"init": np.zeros((3, 1)), "n_clusters": "auto"}, "fixes their number"),
        ({"n_init": 0}, "n_init"),
        ({"tol": -1}, "tol"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        KMeans(**options).fit(SQUARES)


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN.*row 7"), (-np.inf, "infinity"), (1e200, "too large")]
)
def test_bad_values(value, message, either_way):
    X = np.random.default_rng(0).random((300, 40))
    model = KMeans(max_iter=1).fit(X)
    with pytest.raises(InputError, match="too small"):
        model.fit(X * 1e-200)
    X[7, 39] = value
    for method in (model.fit, model.predict, model.transform, model.score):
        with pytest.raises(InputError, match=message):
            method(X)


def test_forgetting_weighs_the_earlier_rows():
    model = KMeans(2, random_state=0).fit([[0], [2], [100], [102]])
    model.partial_fit([[4]], forgetting=0.5)
    assert sorted(model.cluster_centers_.ravel()) == [2.5, 101]


@pytest.mark.parametrize("columns", [3, 11])
def test_blocks_of_many_rows_are_predicted_exactly_and_checked(columns):
    X = np.random.default_rng(0).integers(4, size=(160_001, columns)).astype(float)  # many ties
    centres = np.unique(X[:50], axis=0)[::5]
    model = KMeans(len(centres), init=centres).fit(centres)
    assert_array_equal(model.predict(X), cdist(X, centres, "sqeuclidean").argmin(axis=1))
    for value, message in [(np.nan, "NaN|missing"), (1e140, "too large")]:
        X[-1, -1] = value
        with pytest.raises(InputError, match=message):
            model.predict(X)
