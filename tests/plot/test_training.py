import numpy as np
import pytest

import keenfit
from keenfit import InputError, plot

X = np.random.default_rng(0).normal(size=(20, 1))
Y = 1 + 2 * X[:, 0] + np.random.default_rng(1).normal(size=20) / 3
PLAIN = {"standardize": False, "learning_rate_init": 0.1, "max_iter": 5, "tol": None}


def run(inputs=X, fit=None, **options):
    model = keenfit.GradientDescentRegressor(**PLAIN | {"keep_weights": True} | options)
    return model.fit(inputs, Y, np.zeros(inputs.shape[1]), 0, **fit or {})


def test_listed_runs_are_named_by_how_they_differ():
    runs = [run(batch_size=None), run(batch_size=4)]
    figure = plot.cost_by_epoch(runs)
    assert {line.name: line.y.tolist() for line in figure.data} == {
        "batch_size=None": runs[0].loss_curve_,
        "batch_size=4": runs[1].loss_curve_,
    }
    assert [line.name for line in plot.cost_by_epoch([[3, 2], [3, 1]]).data] == ["run 1", "run 2"]


def test_a_noisy_run_lies_under_a_smooth_one():
    figure = plot.cost_by_epoch({"smooth": [4, 3, 2, 1], "noisy": [4, 1, 3, 1]})
    assert [(line.name, line.legendrank) for line in figure.data] == [("noisy", 1), ("smooth", 0)]


def test_by_batch_the_validation_loss_stands_at_each_epochs_end():
    model = run(fit={"X_val": X, "y_val": Y}, batch_size=5, history="batch")
    costs, validation = plot.cost_by_epoch(model, by_batch=True).data
    assert costs.x.tolist() == list(range(1, 21))
    assert validation.x.tolist() == [4, 8, 12, 16, 20]
    assert validation.y.tolist() == model.validation_loss_curve_
    assert np.flatnonzero(validation.marker.size).tolist() == [model.best_epoch_ - 1]


def test_a_long_run_is_thinned_but_keeps_its_spikes():
    costs = np.linspace(2, 1, 100_003)
    costs[[777, 100_001]] = 5, 0.5
    figure = plot.cost_by_epoch(costs)
    assert {778, 100_002} <= set(figure.data[0].x)
    assert f"Showing {len(figure.data[0].x):,} of 100,003" in figure.layout.title.subtitle.text
    assert len(figure.data[0].x) <= 1002


def test_a_route_is_the_textbooks_over_the_textbooks_cost():
    ground, route, *_ = plot.descent_routes(run(batch_size=None), X, Y).data
    design, steps = np.c_[np.ones(20), X], [np.zeros(2)]
    for _ in range(5):
        steps.append(steps[-1] - 0.1 * design.T @ (design @ steps[-1] - Y) / 20)
    np.testing.assert_allclose(np.c_[route.x, route.y], steps)
    misses = ground.x[:, None] + ground.y[:, None, None] * X[:, 0] - Y
    np.testing.assert_allclose(ground.customdata, (misses**2).mean(axis=2) / 2)


def test_of_more_weights_the_contours_are_a_slice_through_the_end():
    wide = np.c_[X, X**2]
    model = run(wide)
    figure = plot.descent_routes(model, wide, Y, names=["a", "b"], weights=(2, 0))
    ground = figure.data[0]
    misses = wide @ [model.coef_[0], ground.x[3]] + ground.y[7] - Y
    assert ground.customdata[7, 3] == pytest.approx((misses**2).mean() / 2)
    assert figure.layout.xaxis.title.text == "weight of b"
    assert "other weights" in figure.layout.title.subtitle.text


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.cost_by_epoch({}), "1 to 32 runs"),
        (lambda: plot.cost_by_epoch(keenfit.LinearRegression()), "gradient descent"),
        (lambda: plot.cost_by_epoch(run(), by_batch=True), "history='batch'"),
        (lambda: plot.descent_routes(run(keep_weights=False), X, Y), "keep_weights=True"),
        (lambda: plot.descent_routes(run(), X, Y, weights=(1, 1)), "two different"),
        (lambda: plot.descent_routes([run(), run(np.c_[X, X])], X, Y), "same columns"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(InputError, match=message):
        draw()
