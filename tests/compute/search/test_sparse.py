import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from search_oracle import FLOATS, METRICS, brute_force, sample

import keenfit
from keenfit.compute.search.distances import EUCLIDEAN
from keenfit.compute.search.nearest import nearest
from keenfit.compute.search.sparse import nearest_sparse, within_sparse
from keenfit.compute.search.sparse_centres import nearest_centre
from keenfit.compute.search.sparse_rows import SparseRows

every_metric = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)


def thinned(rng):
    make, share = FLOATS[rng.choice(list(FLOATS))], rng.choice([0.02, 0.2, 1])
    shape = rng.integers(1, [80, 9, 60])
    return sample(lambda rng, s: make(rng, s) * (rng.random(s) < share), 0, *shape, ("f8", "f8"))


@every_metric
@given(seed=st.integers(0, 2**32))
def test_matches_dense_brute_force_bit_for_bit(metric, seed):
    rows, queries = thinned(rng := np.random.default_rng(seed))
    k, both = min(len(rows), rng.choice([1, 4])), (SparseRows.of(rows), SparseRows.of(queries))
    distances, indices = brute_force(rows, queries, len(rows), metric)
    found = nearest_sparse(*both, k, metric)
    np.testing.assert_array_equal(found, (distances[:, :k], indices[:, :k]))
    radius = distances[0, len(rows) // 2]
    for gaps, own, near in zip(
        distances, indices, within_sparse(*both, radius, metric), strict=True
    ):
        order = own[gaps <= radius].argsort()
        np.testing.assert_array_equal(near, (gaps[order], own[order]))


@given(seed=st.integers(0, 2**32))
def test_the_nearest_centre_is_that_of_brute_force(seed):
    centres, X = thinned(np.random.default_rng(seed))
    expected = brute_force(centres, X, 1, EUCLIDEAN)[1][:, 0]
    np.testing.assert_array_equal(nearest_centre(centres, SparseRows.of(X)), expected)


@every_metric
@pytest.mark.parametrize("power", [-900, 900])
def test_values_too_large_or_small_to_square(metric, power):
    X = sparse.random(40, 30, 0.3, random_state=0).toarray()
    found = nearest_sparse(*[SparseRows.of(X * 2.0**power)] * 2, 3, metric)
    np.testing.assert_array_equal(found.indices, nearest(X, X, 3, metric).indices)


def test_a_model_keeps_rows_that_are_too_wide_to_be_dense(tmp_path):
    narrow = sparse.random(300, 50, 0.2, "csr", random_state=0)
    X = sparse.hstack([narrow, sparse.csr_array((300, 2**21))], "csr")
    y, dense = np.arange(300) % 3, narrow.toarray()
    model = keenfit.KNeighborsClassifier("auto", cv=2).fit(X[:280], y[:280])
    twin = keenfit.KNeighborsClassifier("auto", cv=2).fit(dense[:280], y[:280])
    keenfit.save(model.partial_fit(X[280:], y[280:]), tmp_path / "model")
    model, twin = keenfit.load(tmp_path / "model"), twin.partial_fit(dense[280:], y[280:])
    assert isinstance(model.rows_, SparseRows)
    np.testing.assert_array_equal(model.cv_scores_, twin.cv_scores_)
    np.testing.assert_array_equal(model.kneighbors()[1], twin.kneighbors()[1])
    np.testing.assert_array_equal(model.predict_proba(X[:9]), twin.predict_proba(dense[:9]))
    np.testing.assert_array_equal(model.training_rows([[7]])[..., :50], dense[[[7]]])
    model.rows_.columns[5] = -1
    with pytest.raises(keenfit.ModelFileError, match="rows_"):
        keenfit.save(model, tmp_path / "broken")
