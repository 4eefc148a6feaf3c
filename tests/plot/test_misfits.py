import numpy as np
import polars as pl
import pytest

from keenfit import plot


def test_residuals_are_true_minus_predicted_under_the_targets_name():
    figure = plot.residuals(pl.Series("price", [3, 5]), [[4], [2]])
    assert (figure.data[0].x.tolist(), figure.data[0].y.tolist()) == ([4, 2], [-1, 3])
    assert figure.layout.xaxis.title.text == "predicted price"


def test_the_local_mean_shows_a_bend_that_the_model_missed():
    x = np.linspace(-1, 1, 10_000)
    trend = plot.residuals(x + x**2, x).data[-1]
    np.testing.assert_allclose(trend.y, trend.x**2, atol=1e-3)


def test_equal_predictions_show_no_trend_from_the_order_of_rows():
    trend = plot.residuals(np.arange(101), np.full(101, 50)).data[-1]
    assert (trend.x.tolist(), trend.y.tolist()) == ([50], [0])


@pytest.mark.parametrize(("true", "predicted"), [([1, 2], [0, 9]), ([7], [7])])
def test_both_scales_are_one_and_hold_every_point(true, predicted):
    layout = plot.predicted_vs_true(true, predicted).layout
    low, high = layout.xaxis.range
    assert layout.yaxis.range == (low, high)
    assert low < min(true + predicted) <= max(true + predicted) < high
