"""Fits from parts, against the same rows in memory."""

import pickle
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pytest
from logistic_oracle import synthetic, violation
from scipy.sparse import csr_array

from keenfit import InputError, KeenfitWarning, LogisticRegression
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts


@dataclass(frozen=True)
class Distant(LocalParts):
    """As on a cluster: work and results are pickled, and no part can be fetched."""

    passes: list = field(default_factory=list)  # the bytes that each brought back

    def load(self, number):
        raise AssertionError("A part was fetched.")

    def each(self, function, *beside):
        pickle.dumps(self.loaders)
        here = LocalParts(self.loaders, self.n_columns)
        results = [*map(pickle.dumps, here.each(pickle.loads(pickle.dumps(function)), *beside))]
        self.passes.append(sum(map(len, results)))
        return map(pickle.loads, results)


def in_parts(X, y, weights=None, cuts=(0, 0.1, 0.1, 0.45, 0.8, 1)):
    ends = [round(cut * len(y)) for cut in cuts]
    spans = map(slice, ends, ends[1:])
    blocks = [(X[s], y[s], None if weights is None else weights[s]) for s in spans]
    return Distant([partial(Block, *block) for block in blocks], X.shape[1])


def assert_same(parts, settings, X, y, weights=None):
    found = LogisticRegression(**settings).fit(parts)
    expected = LogisticRegression(**settings).fit(X, y, weights)
    assert found.converged_
    assert found.classes_.tolist() == expected.classes_.tolist()
    assert found.objective_ == pytest.approx(expected.objective_, rel=2e-8)
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=2e-3)
    return found, expected


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"l1_ratio": 1, "C": 0.05},
        {"class_weight": "balanced", "standardize": True},
        {"fit_intercept": False, "class_weight": {"c0": 3}},
    ],
    ids=str,
)
def test_parts_sorted_by_label_give_the_fit_in_memory(classes, settings):
    X, y = synthetic(900, 7, classes)
    X, y = X[y.argsort()] * 3 + 5, np.char.add("c", np.sort(y).astype(str))
    weights = np.random.default_rng(0).integers(4, size=900) * (np.arange(900) >= 90) / 7
    assert_same(in_parts(X, y, weights), settings, X, y, weights)


def test_few_passes_bring_back_little():
    X, y = synthetic(40_000, 20, 2)
    parts = in_parts(X, y)
    assert violation(LogisticRegression().fit(parts), X, y) < 1e-6
    assert len(parts.passes) <= 8
    assert max(parts.passes) < X.nbytes / 200


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_many_classes_send_back_no_rows(l1_ratio):
    X, y = synthetic(6000, 130, 17)
    parts = in_parts(X, y, cuts=(0, 0.5, 1))
    assert_same(parts, {"C": 0.01, "l1_ratio": l1_ratio}, X, y)
    assert max(parts.passes) < 2.2 * 17 * 131**2 * 8
    assert len(parts.passes) < 40


def test_sparse_parts_with_a_column_of_times():
    X, y = synthetic(600, 8, 3)
    X[np.abs(X) < 1] = 0
    X[:, 0] = 1.7e9 + 100 * X[:, 0] + y
    assert_same(in_parts(csr_array(X), y), {}, X, y)


def test_tests_of_an_unpenalised_fit_to_powers_of_a_year():
    rng = np.random.default_rng(0)
    year = rng.uniform(1990, 2020, 800)
    X, y = year[:, None] ** [1, 2, 3, 4], rng.logistic(size=800) < np.sin(year / 4)
    assert_same(in_parts(X, y), {"C": np.inf}, X, y)
    found, expected = assert_same(in_parts(X[:, :1], y), {"C": np.inf}, X[:, :1], y)
    np.testing.assert_allclose(found.summary().std_error, expected.summary().std_error, rtol=1e-6)


def test_separable_parts_say_so():
    X, _ = synthetic(200, 3, 2)
    with pytest.warns(KeenfitWarning, match="separable"):
        LogisticRegression(C=np.inf).fit(in_parts(X, X[:, 0] > 0))


def test_bad_parts_are_named():
    X, y = synthetic(200, 3, 2)
    with pytest.raises(InputError, match="only one class"):
        LogisticRegression().fit(in_parts(X, 0 * y))
    with pytest.raises(InputError, match="zero in every row"):
        LogisticRegression().fit(in_parts(X, y, 0.0 * y))
    X[150, 2] = np.nan
    with pytest.raises(InputError, match=r"NaN .* column 2"):
        LogisticRegression().fit(in_parts(X, y))
