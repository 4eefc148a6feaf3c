import numpy as np
import pytest
from scipy import stats

import keenfit
from keenfit import plot

X = np.arange(12.0)
Y = 2 * X + np.random.default_rng(0).normal(size=12)


def test_the_bands_are_the_textbooks():
    figure = plot.interval(keenfit.LinearRegression().fit(X[:, None], Y), X, Y, level=0.8)
    along = figure.to_frame()["x"].to_numpy()
    fit = np.poly1d(np.polyfit(X, Y, 1))
    margin = stats.t.ppf(0.9, 10) * np.sqrt(((Y - fit(X)) ** 2).sum() / 10)
    leverage = 1 / 12 + (along - X.mean()) ** 2 / (12 * X.var())
    for drawn, variance in zip(figure.data[:2], [1 + leverage, leverage], strict=True):
        lower, upper = np.split(drawn.y, 2)
        np.testing.assert_allclose(lower, fit(along) - margin * np.sqrt(variance))
        np.testing.assert_allclose(upper[::-1], fit(along) + margin * np.sqrt(variance))
        assert drawn.name.startswith("80%")


def test_a_model_without_intervals_is_refused():
    with pytest.raises(keenfit.InputError, match="predict_interval"):
        plot.interval(keenfit.KNeighborsRegressor().fit(X[:, None], Y), X, Y)
