import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

from keenfit import InputError, bias_variance
from keenfit.evaluate.validation.decomposition import VoteTally

rng = np.random.default_rng(0)
X, X_TEST = rng.uniform(-1, 1, (2, 200, 2))
NOISE, TEST_NOISE = rng.normal(0, 0.5, (2, 200))


def curved(X):
    X = np.asarray(X)
    return X[:, 0] + X[:, 1] ** 2


y, Y_TEST = curved(X) + NOISE, curved(X_TEST) + TEST_NOISE


class Plane(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)[0]
        return self

    def predict(self, X):
        return np.c_[np.ones(len(X)), X] @ self.coef_


class Nearest(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.x_, self.y_ = X[:, 0], y
        return self

    def predict(self, X):
        return self.y_[np.abs(X[:, :1] - self.x_).argmin(axis=1)]


HAT = np.c_[np.ones(200), X_TEST] @ np.linalg.pinv(np.c_[np.ones(200), X])


def test_least_squares_has_its_closed_form():
    terms = bias_variance(Plane(), X, y, X_TEST, Y_TEST, true_function=curved, n_rounds=1500)
    assert terms.bias == pytest.approx(np.mean((HAT @ curved(X) - curved(X_TEST)) ** 2), rel=0.02)
    assert terms.variance == pytest.approx(np.mean(HAT**2 @ NOISE**2), rel=0.06)
    assert terms.variance == pytest.approx(NOISE.var() * 3 / 200, rel=0.2)
    assert terms.noise == pytest.approx(np.mean(TEST_NOISE**2))
    assert terms.loss == pytest.approx(terms.bias + terms.variance + terms.noise)


def test_without_the_true_function_bias_holds_the_noise_and_says_so():
    terms = bias_variance(Plane(), X, y, X_TEST, Y_TEST, n_rounds=1500)
    residuals = y - Plane().fit(X, y).predict(X)
    assert terms.bias == pytest.approx(np.mean((HAT @ y - Y_TEST) ** 2), rel=0.01)
    assert terms.variance == pytest.approx(np.mean(HAT**2 @ residuals**2), rel=0.08)
    assert terms.noise is None and "includes the noise" in repr(terms)


def test_the_loss_is_the_mean_over_the_fits():
    losses = []

    class Recorded(Plane):
        def predict(self, X):
            losses.append(np.mean((super().predict(X) - Y_TEST) ** 2))
            return super().predict(X)

    loss, bias, variance = bias_variance(Recorded(), X, y, X_TEST, Y_TEST, n_rounds=10)
    assert loss == pytest.approx(np.mean(losses), rel=1e-12) == bias + variance


def test_targets_without_noise_still_show_variance():
    assert bias_variance(Plane(), X, curved(X), true_function=curved, n_rounds=10).variance > 1e-4


def test_shapes_containers_offsets_and_threads_change_nothing():
    def terms(X, y, **options):
        return bias_variance(Ridge(), X, y, n_rounds=10, **options)

    expected = terms(X, y, n_jobs=1)
    assert terms(X, y[:, None], n_jobs=2) == expected
    assert tuple(terms(pd.DataFrame(X), pd.DataFrame(y))) == pytest.approx(tuple(expected))
    assert tuple(terms(X, np.c_[y, y] + 1e9)) == pytest.approx(tuple(expected), rel=1e-4)


@pytest.mark.parametrize("names", [[-1, 1], ["yes", "no"], [True, False], [7.0, 3.0]])
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_zero_one_terms_do_not_depend_on_labels_or_shape(names, shape):
    codes = (X[:, 0] + NOISE > 0).astype(int)
    terms = bias_variance(Nearest(), X, np.array(names)[codes].reshape(shape), n_rounds=6)
    assert terms == bias_variance(Nearest(), X, codes, n_rounds=6)
    assert terms.loss == pytest.approx(terms.bias + terms.variance)
    assert 0.1 < terms.loss < 0.45


def test_zero_one_terms_by_hand():
    y, truth = np.array(["a", "a", "b", "unseen"]), np.array(["a", "b", "b", "c"])
    plain, parted = (VoteTally(y, given, np.array(["a", "b", "c"])) for given in (None, truth))
    for predicted in ("abbc", "abcc", "aabc", "bccc"):
        plain.add(np.array(list(predicted)))
        parted.add(np.array(list(predicted)))
    assert tuple(plain.terms()) == (10 / 16, 2.5 / 4, 0)
    assert parted.terms().to_frame().row(0) == (10 / 16, 0.5 / 4, 3 / 16, 5 / 16)


def test_a_rare_class_does_not_stop_the_rounds():
    terms = bias_variance(LogisticRegression(), X[:6], [0] * 5 + [1], X[:2], [0, 0], n_rounds=12)
    assert terms.loss < 0.5


def test_bias_rises_and_variance_falls_with_k():
    options = {"param_name": "n_neighbors", "param_range": [1, 10, 100], "n_rounds": 20}
    curve = bias_variance(KNeighborsRegressor(), X, y, true_function=curved, **options)
    frame = curve.to_frame()
    assert frame["n_neighbors"].to_list() == [1, 10, 100]
    assert frame["bias"][2] > 3 * frame["bias"][1]
    np.testing.assert_allclose(frame["variance"], 0.25 / np.array([1, 10, 100]), rtol=0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of"),
        ({"loss": "0-1"}, "class labels"),
        ({"n_rounds": 1}, "2 or more"),
        ({"X_test": X}, "both X_test and y_test"),
        ({"resample": "noise"}, "needs squared loss and true_function"),
        ({"true_function": np.sin}, r"gave shape \(200, 2\)"),
        ({"param_range": [1]}, "no parameter None"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        bias_variance(DummyRegressor(), X, y, **options)
