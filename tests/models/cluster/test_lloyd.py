"""Bounds, byte codes and running sums change no label."""

from fractions import Fraction

import numpy as np
import pytest
from lloyd_oracle import KINDS, nearest_centres, plain_lloyd
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, hstack
from sklearn.cluster import KMeans as Theirs

from keenfit import KMeans, load_dataset
from keenfit.compute.target import TARGET
from keenfit.errors import InputError
from keenfit.models.cluster import kmeans


def assert_as_plain_lloyd(X, start, steps, weights=None, form=np.asarray):
    model = KMeans(len(start), init=start, max_iter=steps).fit(form(X), sample_weight=weights)
    centres, labels = plain_lloyd(X, start, steps, weights)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.predict(form(X)), labels)
    assert_allclose(model.cluster_centers_, centres, rtol=1e-9, atol=1e-20 * abs(X).max())
    squares = ((X - centres[labels]) ** 2).sum(axis=1)
    assert_allclose(model.inertia_, squares.sum() if weights is None else squares @ weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("shape", "k"), [((2001, 2), 30), ((501, 75), 19), ((900, 13), 70)])
def test_the_steps_are_those_of_plain_lloyd(kind, shape, k, either_way):
    X = KINDS[kind](np.random.default_rng(k), shape)
    assert_as_plain_lloyd(X, X[X.any(axis=1)][:k], 12)


def test_weighted_steps(either_way):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(3000, 30)), rng.exponential(size=3000) * (np.arange(3000) < 2500)
    assert_as_plain_lloyd(X, X[:12], 15, weights)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_sparse_steps(offset, monkeypatch):
    monkeypatch.setattr(kmeans, "stays_sparse", lambda _: True)
    rng = np.random.default_rng(0)
    X = 1000 * rng.normal(size=(700, 90)) * (rng.random((700, 90)) < 0.1)
    X[:, 0] += offset
    assert_as_plain_lloyd(X, X[:11], 9, rng.exponential(size=700), csr_array)
    ours, dense = (KMeans(11, init=X[:11], tol=0.01).fit(form(X)) for form in (csr_array, np.array))
    assert ours.n_iter_ == dense.n_iter_


def test_topics_are_found_in_rows_too_wide_to_be_dense():
    rng, topics = np.random.default_rng(0), np.arange(3000) % 5
    words = (rng.random((3000, 200)) < 0.6) & (np.arange(200) // 40 == topics[:, None])
    X = hstack([csr_array(words), csr_array((3000, 2**18))], "csr")
    labels = KMeans(5, random_state=0).fit_predict(X)
    assert len(set(labels)) == len(set(zip(labels, topics, strict=True))) == 5
    with pytest.raises(InputError, match="Centres are dense"):
        KMeans(2000).fit(X)


def test_a_tie_goes_to_the_lower_centre(either_way):
    rng = np.random.default_rng(0)
    centres = rng.permutation(np.unique(2.0 * rng.integers(0, 3, (60, 4)), axis=0))
    model = KMeans(len(centres), init=centres).fit(centres)
    X = rng.integers(-1, 6, (3000, 4))
    assert_array_equal(model.predict(X), nearest_centres(X, centres))


def test_a_row_that_leaves_takes_its_rounding_with_it():
    X = np.array([[0.1], [0.2], [0.3], [1e15], [1.2e15]])
    model = KMeans(2, init=[[0.9e15], [1.2e15]]).fit(X)
    assert model.cluster_centers_[0, 0] == float(sum(map(Fraction, X[:3, 0])) / 3)


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
def test_tol_and_the_step_count_mean_what_they_do_in_scikit_learn(tol):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    ours, theirs = (kind(6, init=X[:6], n_init=1, tol=tol).fit(X) for kind in (KMeans, Theirs))
    assert ours.n_iter_ == theirs.n_iter_ and ours.converged_
    assert_array_equal(ours.labels_, theirs.labels_)
    assert not KMeans(6, init=X[:6], max_iter=2).fit(X).converged_


@pytest.mark.slow
@pytest.mark.parametrize("scale", [np.uint8(1), np.float32(1 / 255)], ids=["uint8", "float32"])
def test_mnist(public_data, scale):
    X = load_dataset("mnist", public_data / "mnist").X_test[:4000] * scale
    assert_as_plain_lloyd(X, X[:40], 8)


@pytest.mark.slow
@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx2,+fma"), ("generic", "")])
def test_other_cpus_give_the_same_bits(run_python, cpu, features):
    script = """
        import numpy as np, keenfit
        X = np.random.default_rng(0).normal(size=(6000, 137))
        model = keenfit.KMeans(21, random_state=0, max_iter=10).fit(X)
        print(model.inertia_, model.labels_.tolist())
    """
    if features and not TARGET.x86:
        pytest.skip("needs AVX2")
    assert run_python(script, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features) == run_python(script)
