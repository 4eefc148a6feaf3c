from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import metrics

from keenfit import InputError
from keenfit.metrics import adjusted_rand_score, silhouette_score

X = np.random.default_rng(0).integers(0, 50, (701, 5)).astype(float)
LABELS = np.r_[9, (X[1:, 0] // 13).astype(int)]  # the first row is alone


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-1, 9)), min_size=1, max_size=20))
def test_rand_against_counting_pairs(rows):
    pairs = [(a[0] == b[0], a[1] == b[1]) for a, b in combinations(rows, 2)]
    both, first, second = (sum(p[i] and p[j] for p in pairs) for i, j in ((0, 1), (0, 0), (1, 1)))
    expected = 1
    if not both == first == second:
        chance = Fraction(first * second, len(pairs))
        expected = (both - chance) / (Fraction(first + second, 2) - chance)
    assert adjusted_rand_score(*zip(*rows, strict=True)) == float(expected)


def test_rand_of_many_rows_does_not_overflow():
    rows = np.arange(1_000_000)
    assert adjusted_rand_score(rows % 2, rows % 4) == pytest.approx(0.5, abs=1e-5)
    assert adjusted_rand_score(rows, rows[::-1]) == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "manhattan"}, {"metric": "cosine"}, {"sample_size": 99, "random_state": 3}],
)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_silhouette_against_scikit_learn(options, form):
    expected = metrics.silhouette_score(X, LABELS, **options)
    assert silhouette_score(form(X), LABELS, **options) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("moved", [X + 1.7e9, X * 1e200, X * 1e-200])
def test_silhouette_has_no_origin_or_unit(moved):
    expected = silhouette_score(cdist(X, X), LABELS.astype(str), metric="precomputed")
    assert silhouette_score(moved, LABELS) == pytest.approx(expected, rel=1e-12)


def test_silhouette_of_equal_rows_is_zero():
    assert silhouette_score(np.ones((4, 2)), [0, 0, 1, 1]) == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0, 0, 0], "at least 2"), ([0, 1, 2], "fewer clusters"), ([0, 1], "2 rows")],
)
def test_bad_labels(labels, message):
    with pytest.raises(InputError, match=message):
        silhouette_score(X[:3], labels)


def test_a_metric_takes_its_own_options():
    X, labels = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) % 3
    manhattan = silhouette_score(X, labels, metric="manhattan")
    assert silhouette_score(X, labels, metric="minkowski", p=1) == pytest.approx(manhattan)
