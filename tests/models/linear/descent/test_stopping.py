"""Early stopping, divergence, and what is refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from keenfit import GradientDescentClassifier, GradientDescentRegressor, InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(160, 30))
Y = 2 * X[:, 0] + 2 * RNG.normal(size=160)


@pytest.mark.parametrize("rate", [None, 0.01])
def test_early_stopping_ends_with_the_weights_of_the_best_validation_loss(rate):
    model = GradientDescentRegressor(batch_size=8, learning_rate_init=rate, keep_weights=True)
    model.fit(X[:60], Y[:60], X_val=X[60:], y_val=Y[60:])
    losses = [np.mean((w[0] + X[60:] @ w[1:] - Y[60:]) ** 2) / 2 for w in model.history_.weights]
    assert_allclose(model.validation_loss_curve_, losses[1:])
    assert (model.stop_reason_, model.n_iter_) == ("early_stopping", model.best_epoch_ + 10)
    assert np.mean((model.predict(X[60:]) - Y[60:]) ** 2) / 2 == pytest.approx(min(losses[1:]))
    assert model.best_validation_loss_ < losses[-1]


def test_held_out_rows_are_not_learned():
    model = GradientDescentRegressor(early_stopping=True, validation_fraction=0.25)
    model.fit(np.eye(20), np.arange(20))
    assert np.count_nonzero(model.coef_) == 15


def test_sparse_validation_rows_may_lack_a_column_that_training_rows_all_have():
    wide = np.c_[X + 5, np.zeros((160, 50))]
    wide[100:120, 0] = 0
    model = GradientDescentRegressor()
    model.fit(
        sparse.csr_array(wide[:100]), Y[:100], X_val=sparse.csr_array(wide[100:]), y_val=Y[100:]
    )
    assert model.best_validation_loss_ == pytest.approx(model.cost(wide[100:], Y[100:]))


@pytest.mark.parametrize("epochs", [1, 1000])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (GradientDescentRegressor, {"learning_rate_init": 2.05}),
        (GradientDescentRegressor, {"learning_rate_init": 1.0, "batch_size": 1}),
        (GradientDescentRegressor, {"learning_rate_init": 1e300, "standardize": False}),
        (GradientDescentRegressor, {"learning_rate_init": 1e3, "loss": "absolute_error"}),
        (GradientDescentClassifier, {"learning_rate_init": 1e3, "batch_size": 8}),
    ],
)
def test_too_high_a_rate_is_an_error_and_leaves_no_model(kind, options, epochs):
    model = kind(max_iter=epochs, **options)
    with pytest.raises(InputError, match=r"learning rate.*too high"):
        model.fit(X, Y > 0)
    assert not hasattr(model, "coef_")


def test_a_failed_partial_fit_changes_nothing():
    model = GradientDescentRegressor().partial_fit(X, Y)
    before = model.predict(X)
    with pytest.raises(InputError, match="too high"):
        model.set_params(learning_rate_init=100.0).partial_fit(X, Y)
    assert_array_equal(model.predict(X), before)
    assert len(model.history_.cost) == model.n_iter_ == 1


def test_running_out_of_epochs_warns_and_a_warm_start_goes_on():
    model = GradientDescentRegressor(learning_rate_init=0.01, max_iter=5, warm_start=True)
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        model.fit(X, Y)
    assert model.stop_reason_ == "max_iter"
    longer = GradientDescentRegressor(learning_rate_init=0.01, max_iter=10, tol=None).fit(X, Y)
    assert_allclose(model.set_params(tol=None).fit(X, Y).coef_, longer.coef_)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"loss": "hinge"}, {}, "loss"),
        ({"batch_size": 0}, {}, "batch_size"),
        ({"batch_size": 0.5}, {}, "batch_size"),
        ({"momentum": 1}, {}, "below 1"),
        ({"learning_rate": 0.1}, {}, "learning_rate_init"),
        ({"early_stopping": True, "validation_fraction": 1.0}, {}, "none of the 160 rows"),
        ({}, {"coef_init": [1, 2]}, "coef_init"),
        ({}, {"X_val": X}, "both X_val and y_val"),
        ({}, {"X_val": X[:, :3], "y_val": Y}, "In the validation set"),
    ],
)
def test_bad_options_are_named(options, arguments, message):
    with pytest.raises(InputError, match=message):
        GradientDescentRegressor(**options).fit(X, Y, **arguments)


def test_a_stream_must_keep_to_its_classes():
    model = GradientDescentClassifier()
    with pytest.raises(InputError, match="classes must be passed"):
        model.partial_fit(X, Y > 0)
    model.partial_fit(X[:2], ["a", "a"], classes=["b", "a"])
    with pytest.raises(InputError, match="y holds 'c'"):
        model.partial_fit(X[:2], ["a", "c"])


def test_crawling_on_raw_columns_is_not_called_convergence():
    i = np.arange(12)
    model = GradientDescentRegressor(standardize=False)
    with pytest.warns(ConvergenceWarning, match="standardize=True"):
        model.fit(np.c_[1e6 * (i + 1), i % 2], 2 * (i + 1) + 50 * (i % 2))
    assert model.stop_reason_ == "stuck"


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_only_the_ratios_of_sample_weights_matter(weight):
    model = GradientDescentRegressor(batch_size=8, max_iter=3, tol=None)
    assert_allclose(model.fit(X, Y).coef_, model.fit(X, Y, sample_weight=[weight] * 160).coef_)


@pytest.mark.parametrize(
    "options", [{}, {"optimizer": "momentum"}, {"loss": "huber"}, {"penalty": "l1"}], ids=str
)
def test_small_batches_that_crawl_on_raw_columns_say_so(options):
    model = GradientDescentRegressor(standardize=False, batch_size=4, **options)
    with pytest.warns(ConvergenceWarning, match="standardize=True"):
        model.fit(X[:, :2] * [1, 1e6], Y)
    assert model.stop_reason_ == "stuck"


@pytest.mark.parametrize("rate", [None, 0.01])
def test_small_batches_on_well_scaled_raw_columns_are_not_stuck(rate):
    model = GradientDescentRegressor(standardize=False, batch_size=4, learning_rate_init=rate)
    assert model.fit(X[:, :2], Y).stop_reason_ == "no_improvement"
