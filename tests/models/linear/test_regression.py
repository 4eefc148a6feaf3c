import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rational import exact, least_squares, solve
from scipy import sparse
from scipy.optimize import nnls

from keenfit import InputError, LinearRegression

BOTH_FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])


def assert_close(ours, true, rtol=1e-12, atol=0):
    np.testing.assert_allclose(ours, true, rtol=rtol, atol=atol)


@given(st.integers(0, 2**32), st.integers(1, 5), st.booleans(), st.booleans(), st.booleans())
def test_coefficients_are_those_of_an_exact_solve(seed, p, weighted, intercept, thin):
    rng = np.random.default_rng(seed)
    n = rng.integers(p + 2, 30)
    X = (rng.normal(size=(n, p)) + rng.choice([0, 5, 1e6], p)) * 10.0 ** rng.integers(-40, 40, p)
    y = (rng.normal(size=n) + rng.choice([0, 1e6])) * 10.0 ** rng.integers(-40, 40)
    weights = rng.uniform(0.01, 9, n) if weighted else None
    model = LinearRegression(fit_intercept=intercept)
    model.fit(sparse.csr_array(X) if thin else X, y, weights)
    ours = np.r_[model.intercept_, model.coef_][not intercept :]
    assert_close(ours, least_squares(exact(X), y, weights, intercept), 1e-14)


@BOTH_FORMS
def test_a_flag_beside_millions(form):
    i = np.arange(12)
    model = LinearRegression().fit(form(np.c_[1e6 * (i + 1), i % 2]), 2 * (i + 1) + 50 * (i % 2))
    assert_close(model.coef_, [2e-6, 50], 1e-15)
    assert model.equation() == "y = 2e-06*x0 + 50*x1"


@BOTH_FORMS
def test_unix_times(form):
    X, y = form(1.7e9 + np.arange(10)[:, None]), 3 + 2 * np.arange(10)
    model = LinearRegression().fit(X, y)
    assert (model.coef_[0], model.intercept_) == (2, -3399999997)
    assert model.equation() == "y = -3399999997 + 2*x"
    assert_close(LinearRegression().fit(X, y / 7).predict(X), y / 7, 1e-14)


@BOTH_FORMS
def test_all_the_dummies_and_a_column_of_ones(form):
    group, y = np.arange(12) % 3, np.random.default_rng(0).normal(10, 1, 12)
    X = form(np.c_[np.eye(3)[group], np.ones(12), np.arange(12) // 3 == 0])
    model = LinearRegression().fit(X[:, :4], y)
    means = np.array([y[group == g].mean() for g in range(3)])
    assert_close(model.predict(X[:, :4]), means[group])
    assert_close(model.coef_, [*(means - means.mean()), 0])
    assert (model.rank_, model.dependent_columns_) == (2, ["x0", "x1", "x2", "x3"])
    summary = LinearRegression().fit(X, y).summary()
    assert summary.notes[1:] == ["  x2 = 1 - x0 - x1", "  x3 = 1"]
    assert np.isnan(summary.std_error).tolist() == [True] * 5 + [False]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_columns_that_differ_only_by_rounding_are_dependent(dtype):
    rng = np.random.default_rng(0)
    celsius, other = rng.normal(20, 5, (2, 500)).astype(dtype)
    X = np.column_stack([celsius, other, celsius * 1.8 + 32, celsius + 273.15])
    model = LinearRegression().fit(X, celsius + other + rng.normal(size=500))
    assert model.dependent_columns_ == ["x0", "x2", "x3"]
    assert np.abs(model.coef_).max() < 1.1


def shortest_fit(X, Y, weights, intercept):
    mean, level = (np.average(part, 0, weights) * intercept for part in (X, Y))
    roots = np.sqrt(weights)[:, None]
    coef = np.linalg.pinv((X - mean) * roots, rcond=1e-10) @ ((Y - level) * roots)
    return coef.T, level - mean @ coef


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("n", "p", "rank"),
    [(40, 9, 4), (7, 30, 7), (1, 3, 1), (1, 300, 1), (20, 300, 20), (40, 300, 6)],
)
def test_of_many_best_fits_the_shortest_is_taken(n, p, rank, form, intercept):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p))
    Y, weights = rng.normal(size=(n, 2)), rng.uniform(0.5, 2, n)
    weights[3:5] = 0
    model = LinearRegression(fit_intercept=intercept).fit(form(X), Y, weights)
    if n == 1:
        assert_close(model.predict(X), Y)
    else:
        coef, constant = shortest_fit(X, Y, weights, intercept)
        assert_close(model.coef_, coef, 0, 1e-10)
        assert_close(model.intercept_, constant, 0, 1e-10)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_wide_fit_passes_through_its_rows_in_any_units(dtype):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 400)), rng.normal(size=30)
    X[:, 0], X[:, 1] = X[:, 0] * 1e12, X[:, 1] * 1e4 + 1.7e9
    X, y[1] = np.vstack([X[:1], X[:-1]]).astype(dtype), y[0] + 2
    expected = np.r_[y[0] + 1, y[0] + 1, y[2:]]  # two equal rows share their mean
    assert_close(LinearRegression().fit(X, y).predict(X), expected, 0, 1e-9)


def test_a_wide_fit_is_the_exact_shortest_one():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5, 260)) * 10.0 ** rng.uniform(-3, 3, 260), rng.normal(size=5)
    rows = exact(X)
    true = (solve(rows @ rows.T, exact(y)) @ rows).astype(float)
    assert_close(LinearRegression(fit_intercept=False).fit(X, y).coef_, true, 1e-12)


def test_a_tall_sparse_fit_with_thousands_of_columns_stays_sparse():
    rng = np.random.default_rng(0)
    n, p = 30_000, 2500
    thin = sparse.csr_array(
        (rng.normal(size=4 * n), (np.arange(4 * n) % n, rng.integers(0, p, 4 * n)))
    )
    times, coef = np.arange(n)[:, None], rng.normal(size=p)
    X, y = sparse.hstack([thin * 1e-6, 1.7e9 + times]), thin @ coef + times[:, 0] / n
    tracemalloc.start()
    model = LinearRegression().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_close(model.coef_[:-1] * 1e-6, coef, 0, 1e-9)
    assert_close(model.predict(X), y, 0, 1e-9)
    assert peak < n * p * 8 / 20


def test_positive_agrees_with_lawson_and_hanson_in_any_units():
    rng = np.random.default_rng(0)
    X, Y, units = rng.normal(size=(60, 8)), rng.normal(size=(60, 2)), 10.0 ** np.arange(-12, 12, 3)
    true = [nnls(X - X.mean(axis=0), y - y.mean())[0] for y in Y.T]
    assert_close(LinearRegression(positive=True).fit(X * units, Y).coef_ * units, true)


def test_singular_values():
    X = np.random.default_rng(0).normal(size=(20, 4))
    true = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    assert_close(LinearRegression().fit(X, X[:, 0]).singular_, true)


def test_many_blocks_give_the_same_fit_in_any_layout():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150_000, 17)) + np.arange(17) ** 3
    y = X @ np.arange(17) + rng.normal(size=len(X))
    model = LinearRegression().fit(X, y)
    true = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
    assert_close(model.coef_, true, 0, 1e-11)
    assert np.array_equal(
        LinearRegression(n_jobs=1).fit(np.asfortranarray(X), y).coef_, model.coef_
    )
    assert_close(model.predict(X), X @ model.coef_ + model.intercept_)


def test_the_equation_has_the_frames_names_and_enough_digits():
    frame = pd.DataFrame({"year": np.arange(2000.0, 2012), "price/kg": np.arange(12) % 5})
    sales = (frame["year"] - 2000) / 7 - frame["price/kg"]
    model = LinearRegression().fit(frame, sales.rename("sales"))
    assert model.equation() == "sales = -285.71429 + 0.14285714*year - (price/kg)"


def test_predictions_follow_coefficients_set_by_hand():
    X = 1.7e9 + np.arange(5.0)[:, None]
    model = LinearRegression().fit(X, np.arange(5))
    model.coef_, model.intercept_ = np.array([2.0]), 1.0
    assert_close(model.predict(X), 2 * X[:, 0] + 1)


@pytest.mark.parametrize("shape", [(5, 3), (5, 300)])
@pytest.mark.parametrize("weight", [1, 0])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_value_is_named_with_its_place(shape, weight, form, value, word):
    X, y = np.zeros(shape), np.arange(5.0)
    fitted = LinearRegression().fit(X, y)
    X[3, 1] = value
    with pytest.raises(InputError, match=f"{word}.* row 3, column 1"):
        LinearRegression().fit(form(X), y, [1, 1, 1, weight, 1])
    with pytest.raises(InputError, match=f"{word}.* row 3, column 1"):
        fitted.predict(form(X))


def test_too_large_a_problem_is_refused_at_once():
    X = np.broadcast_to(np.uint8(0), (20_000, 20_000))
    with pytest.raises(InputError, match="at most 10,000 columns"):
        LinearRegression().fit(X, np.zeros(20_000))
