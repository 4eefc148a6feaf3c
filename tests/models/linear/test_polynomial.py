import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rational import exact, least_squares
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.preprocessing import PolynomialFeatures

from keenfit import InputError, KeenfitWarning, PolynomialRegression


def value_of(equation, **columns):
    return eval(equation.split("=")[1].replace("^", "**"), columns)


@given(st.integers(0, 2**32), st.integers(1, 2), st.booleans(), st.booleans(), st.booleans())
def test_coefficients_are_those_of_an_exact_solve(seed, p, weighted, intercept, two_outputs):
    rng = np.random.default_rng(seed)
    degree, n = int(rng.integers(1, 7 if p == 1 else 3)), rng.choice([14, 20, 70])
    X = (rng.normal(size=(n, p)).round(2) + rng.choice([0, 3, 2000], p)) * 2.0 ** rng.integers(
        -30, 30, p
    )
    y, weights = (
        rng.normal(size=n) + rng.choice([0, 1e9]),
        rng.uniform(1, 9, n) if weighted else None,
    )
    model = PolynomialRegression(degree, fit_intercept=intercept)
    model.fit(X, np.c_[y, -y] if two_outputs else y, weights)
    design = np.prod(exact(X)[:, None, :] ** model.powers_.astype(object), axis=2)
    ours = np.r_[np.ravel(model.intercept_)[0], np.atleast_2d(model.coef_)[0]][not intercept :]
    np.testing.assert_allclose(ours, least_squares(design, y, weights, intercept), rtol=1e-13)


def test_terms_are_in_scikit_learns_order():
    X = np.random.default_rng(0).normal(size=(50, 3))
    theirs = PolynomialFeatures(3, include_bias=False).fit(X)
    coef = np.arange(1.0, 20)
    model = PolynomialRegression(3).fit(X, theirs.transform(X) @ coef)
    assert np.array_equal(model.powers_, theirs.powers_)
    np.testing.assert_allclose(model.coef_, coef)


def test_calendar_years():
    x = np.arange(2000, 2021)
    model = PolynomialRegression(2).fit(x[:, None], (x - 2010) ** 2)
    assert [model.intercept_, *model.coef_] == [4040100, -4020, 1]
    assert model.predict([[2020]]) == [100]


@pytest.mark.parametrize(("start", "degree"), [(0, 3), (2000, 2), (2000, 3), (2000, 9), (1.7e9, 4)])
def test_the_printed_equation_predicts_as_the_model_does(start, degree):
    x = start + np.arange(25.0)
    model = PolynomialRegression(degree).fit(x[:, None], np.sin(np.arange(25) / 4))
    np.testing.assert_allclose(
        value_of(model.equation(), x=x), model.predict(x[:, None]), atol=2e-4
    )


def test_a_high_degree_on_many_sorted_rows():
    x = np.linspace(-1, 1, 300_000)
    y = np.cos(20 * np.arccos(x))  # the Chebyshev polynomial of degree 20
    model = PolynomialRegression(20).fit(1000 + x[:, None], y)
    np.testing.assert_allclose(model.predict(1000 + x[:, None]), y, atol=1e-9)
    assert model.coef_[-1] == pytest.approx(2**19, 1e-9)


def test_too_few_values_give_the_lowest_degree_through_them():
    model = PolynomialRegression(5).fit([[0], [1], [2], [2]], [1, 2, 4, 6])
    assert model.equation() == "y = 1 + x^2"
    assert model.dependent_columns_ == ["x^3", "x^4", "x^5"]
    assert "x^3, x^4, x^5" in str(model.summary())


def test_the_square_of_a_flag_is_left_out():
    rng = np.random.default_rng(0)
    x, flag = rng.normal(size=30), rng.integers(0, 2, 30)
    model = PolynomialRegression(2).fit(np.c_[x, flag], 1 + 2 * x * flag - flag)
    assert model.equation(["x", "flag"]) == "y = 1 - flag + 2*x*flag"


def test_a_degree_past_all_precision_says_so():
    x = np.linspace(0, 1, 500)[:, None]
    with pytest.warns(KeenfitWarning, match="Lower the degree"):
        model = PolynomialRegression(60).fit(x, np.sin(9 * x[:, 0]))
    np.testing.assert_allclose(model.predict(x), np.sin(9 * x[:, 0]), atol=1e-9)


def test_degree_zero_is_the_mean():
    assert PolynomialRegression(0).fit([[1], [2]], [3, 5]).predict([[9]]) == [4]


def test_a_row_without_weight_has_no_say():
    model = PolynomialRegression(2).fit([[0], [1], [2], [1e200]], [0, 1, 4, 7], [1, 1, 1, 0])
    assert model.equation() == "y = x^2"


@pytest.mark.parametrize("degree", [-1, 2.5, "best", True, 101])
def test_a_bad_degree_is_refused(degree):
    with pytest.raises(InputError, match=r"[dD]egree"):
        PolynomialRegression(degree).fit([[1], [2]], [1, 2])


def test_too_many_terms_are_refused_at_once():
    with pytest.raises(InputError, match="10,000 terms"):
        PolynomialRegression(9).fit(np.ones((3, 500)), np.ones(3))


@pytest.mark.parametrize("cv", [KFold(4, shuffle=True, random_state=0), TimeSeriesSplit(3)])
@pytest.mark.parametrize("p", [1, 2])
def test_auto_keeps_the_errors_that_refitting_gives(cv, p):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(2000, 3, (120, p)), rng.uniform(0, 2, 120)
    Y = np.sin(X[:, :1] / 2) + rng.normal(0, 0.1, (120, 2))
    model = PolynomialRegression("auto", max_degree=4, cv=cv).fit(X, Y, weights)
    for fold, sides in enumerate(cv.split(X)):
        for row, degree in enumerate(model.degrees_):
            refit = PolynomialRegression(degree).fit(X[sides[0]], Y[sides[0]], weights[sides[0]])
            squares = np.square(refit.predict(X) - Y).mean(axis=1)
            ours = model.train_errors_[row, fold], model.validation_errors_[row, fold]
            assert ours == pytest.approx(
                [np.average(squares[s], weights=weights[s]) for s in sides]
            )
    assert model.cv_curve_.to_frame()["degree"].to_list() == [1, 2, 3, 4]


@pytest.mark.parametrize("noise", [0, 0.3])
def test_auto_finds_a_cubic_in_sorted_rows(noise):
    x = np.linspace(-2, 2, 100)
    chosen = [
        PolynomialRegression("auto").fit(x[:, None], x**3 - x + noise * errors).degree_
        for errors in np.random.default_rng(0).normal(size=(20, 100))
    ]
    assert min(chosen) == 3
    assert chosen.count(3) >= (16 if noise else 20)


@pytest.mark.parametrize("rows", [2, 3, 6])
def test_auto_works_on_a_few_rows(rows):
    x = np.arange(rows)[:, None]
    assert PolynomialRegression("auto").fit(x, 1 + 2 * x[:, 0]).equation() == "y = 1 + 2*x"


def test_one_fit_predicts_for_each_lower_degree():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 2)), rng.normal(size=40)
    along = PolynomialRegression(4).fit(X, y).predict_along(X, "degree", [3, 0, 1])
    for degree, values in zip([3, 0, 1], along, strict=True):
        np.testing.assert_allclose(values, PolynomialRegression(degree).fit(X, y).predict(X))


@pytest.mark.parametrize("unit", [1e-200, 1e80, 1e200])
def test_auto_chooses_alike_in_any_unit_of_y(unit):
    x, noise = np.random.default_rng(0).normal(size=(2, 60, 1))
    usual, scaled = (PolynomialRegression("auto").fit(x, (x**3 + noise / 4) * u) for u in (1, unit))
    assert scaled.degree_ == usual.degree_ == 3
    assert scaled.train_errors_[2, 0] == pytest.approx(
        usual.train_errors_[2, 0].item() * unit * unit
    )
