import numpy as np
import pandas as pd
import pytest

import keenfit
from keenfit import InputError, plot

X = np.linspace(-2, 2, 40)
Y = X**3 - 2 * X + np.random.default_rng(0).normal(size=40) / 4


def shown(figure):
    (curve,) = (curve for curve in figure.data[1:] if curve.visible)
    return curve


def test_each_stop_shows_its_degrees_least_squares_fit_and_error():
    figure = plot.polynomial(X, Y, max_degree=5)
    for degree, step in enumerate(figure.layout.sliders[0].steps, 1):
        fit = np.poly1d(np.polyfit(X, Y, degree))
        visible, heading = step.args
        assert np.flatnonzero(visible["visible"]).tolist() == [0, degree]
        np.testing.assert_allclose(figure.data[degree].y, fit(figure.data[degree].x), atol=1e-9)
        assert f"RMSE {np.sqrt(np.mean((Y - fit(X)) ** 2)):.4g}," in heading["title.subtitle.text"]
    assert degree == 5


def test_it_starts_at_the_cross_validated_degree_and_shows_overfitting():
    figure = plot.polynomial(X, Y)
    chosen = keenfit.PolynomialRegression("auto", max_degree=9).fit(X[:, None], Y).degree_
    assert figure.layout.title.text == f"Polynomial of degree {chosen}"
    assert shown(figure) is figure.data[chosen]
    best, ninth = (figure.to_frame().row(degree - 1, named=True) for degree in (chosen, 9))
    assert ninth["rmse"] < best["rmse"] < best["validation_rmse"] < ninth["validation_rmse"]


@pytest.mark.filterwarnings("error")
def test_a_fitted_model_is_drawn_itself_under_its_own_names():
    frame = pd.DataFrame({"dose": X, "effect": Y})
    model = keenfit.PolynomialRegression(1).fit(frame[["dose"]], frame["effect"], X > 0)
    figure = plot.polynomial(model, X, Y)
    curve = shown(figure)
    np.testing.assert_allclose(curve.y, np.polyval(np.polyfit(X[X > 0], Y[X > 0], 1), curve.x))
    assert figure.to_frame()["equation"][0] == model.equation()
    assert (figure.layout.xaxis.title.text, figure.layout.yaxis.title.text) == ("dose", "effect")


@pytest.mark.parametrize(
    ("x", "degree", "stops"),
    [
        ([5], None, [1]),
        ([1, 1, 1], None, [1]),
        ([1, 2, 4, 4], 0, [0, 1, 2]),
        (X, 12, [1, 2, 3, 12]),
    ],
)
def test_the_slider_stops_where_the_points_or_the_user_say(x, degree, stops):
    figure = plot.polynomial(x, np.square(x), degree, max_degree=3)
    assert figure.to_frame()["degree"].to_list() == stops


def test_a_linear_model_stands_at_degree_one():
    model = keenfit.LinearRegression(fit_intercept=False).fit(X[:, None], Y + 5)
    curve = shown(plot.polynomial(model, X, Y + 5))
    np.testing.assert_allclose(curve.y, curve.x * (X @ (Y + 5)) / (X @ X))


def test_a_long_equation_is_cut_between_terms_but_whole_in_the_frame():
    figure = plot.polynomial(X, Y, 25, max_degree=1, name="temperature")
    assert figure.layout.title.subtitle.text.replace("<br>", " ").endswith(" + … ")
    assert figure.to_frame()["equation"][-1].endswith("temperature^25")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.c_[X, X], Y), {}, "1 input column,"),
        ((X, Y, 2.5), {}, "whole number"),
        ((X, Y), {"max_degree": 1000}, "at most 30"),
        ((keenfit.PolynomialRegression(), X, Y), {}, "fitted PolynomialRegression"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(InputError, match=message):
        plot.polynomial(*arguments, **options)
