"""`partial_fit`, against one fit of all the rows."""

import numpy as np
import pytest
from logistic_oracle import objective, synthetic
from rows_in_parts import in_parts
from scipy.sparse import csr_array

import keenfit
from keenfit import GradientDescentRegressor, InputError, KeenfitWarning, LogisticRegression


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_updates_come_close_to_one_fit(classes, l1_ratio, tmp_path):
    X, y = synthetic(4000, 6, classes)
    X = X * [1, 1e3, 1, 1, 1, 1] + [0, 1e6, 0, 0, 0, 0]
    X[:1000, 2] = 0  # a column that varies only later
    first = LogisticRegression(l1_ratio=l1_ratio).fit(X[:1000], y[:1000])
    keenfit.save(first, tmp_path / "model.keenfit")
    model = keenfit.load(tmp_path / "model.keenfit")
    for rows in np.split(np.arange(1000, 4000), [1000, 1001, 2000]):
        model.partial_fit(X[rows], y[rows])
    whole = LogisticRegression(l1_ratio=l1_ratio).fit(X, y)
    before, after, best = (objective(m, X, y, l1_ratio=l1_ratio) for m in (first, model, whole))
    assert after - best < min(0.5, (before - best) / 10)
    assert model.objective_ == pytest.approx(best, rel=0.002)


def test_forgetting_is_a_weight_on_the_earlier_rows():
    X, y = synthetic(4000, 4, 2)
    X[2000:, 0] += 0.5
    settings, weights = {"C": 0.01, "standardize": True}, np.repeat([0.6, 1], 2000)
    model = LogisticRegression(**settings).partial_fit(X[:2000], y[:2000], [0, 1], 3.0)
    model.partial_fit(X[2000:], y[2000:], forgetting=0.2)
    whole = LogisticRegression(**settings).fit(X, y, weights)
    np.testing.assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=0.004)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_parts_give_the_update_that_arrays_do(form):
    X, y = synthetic(900, 4, 3)
    whole, parted = (LogisticRegression(class_weight={0: 3}).fit(X[:300], y[:300]) for _ in "ab")
    X, y, weights = form(X[300:]), y[300:].clip(0, 1) * 2, 1.0 + np.arange(600) % 3
    whole.partial_fit(X, y, sample_weight=weights, forgetting=0.5)
    parted.partial_fit(in_parts(X, y, weights, size=250), forgetting=0.5)
    np.testing.assert_allclose(parted.predict_proba(X), whole.predict_proba(X), atol=1e-4)


def test_what_cannot_be_updated_says_so():
    X, y = synthetic(60, 800, 2)
    with pytest.raises(InputError, match="768 coefficients"):
        LogisticRegression().fit(X, y).partial_fit(X, y)
    with pytest.raises(InputError, match="must hold all the classes"):
        LogisticRegression().partial_fit(X[:, :3], y, classes=[0, 1, 2])
    with pytest.raises(InputError, match="y holds 2"):
        LogisticRegression().fit(X[:, :3], y).partial_fit(X[:, :3], y + 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "degree"), [(LogisticRegression(C=np.inf), 7), (GradientDescentRegressor(), 5)]
)
def test_powers_that_rounding_hides_are_not_dropped_in_silence(model, degree):
    rng = np.random.default_rng(0)
    year = rng.uniform(1990, 2020, 500)
    y = (rng.logistic(size=500) < np.sin(year / 4)).astype(int)
    model.fit(np.c_[year, year**2, 3 * year], y)  # an exact copy hides nothing
    with pytest.warns(KeenfitWarning, match="powers of a year"):
        model.fit(year[:, None] ** np.arange(1, degree + 1), y)


@pytest.mark.parametrize("classes", [2, 3])
def test_many_rows_have_the_probabilities_of_few(classes):
    X, y = synthetic(70_000, 3, classes)
    model = LogisticRegression().fit(X[:500], y[:500])
    X[:50] *= 100
    np.testing.assert_allclose(
        model.predict_proba(X)[:500], model.predict_proba(X[:500]), rtol=1e-11, atol=1e-300
    )
