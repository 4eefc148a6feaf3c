import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

from keenfit import Autoencoder, InputError, load_dataset


def pca_error(training, rows, components):
    mean = training.mean(axis=0)
    axes = np.linalg.eigh(np.cov(training.T))[1][:, -components:]
    return np.mean(((rows - mean) @ axes @ axes.T + mean - rows) ** 2)


@pytest.mark.parametrize(("load", "components"), [(load_iris, 2), (load_digits, 8)])
def test_steps_alone_bring_a_linear_one_to_pca(load, components):
    X = load().data
    model = Autoencoder(components, activation="identity").fit(X, X_val=X)  # so it is not refined
    assert 1 <= -model.score(X) / pca_error(X, X, components) < 1.02


@pytest.mark.parametrize("components", [3, 8])
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_a_linear_one_matches_pca_on_columns_of_very_different_sizes(load, components):
    X = load().data
    model = Autoencoder(components, activation="identity").fit(X)
    assert -model.score(X) == pytest.approx(pca_error(X, X, components), rel=1e-3)


def test_a_linear_one_may_have_more_codes_than_the_rows_have_directions():
    X = np.random.default_rng(0).normal(size=(50, 1)) * [1, 2, 0, 1e3] + 7
    model = Autoencoder(3, activation="identity").fit(X)
    assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-8)


@pytest.mark.slow
def test_a_nonlinear_one_beats_pca_on_new_digits(public_data):
    X = load_dataset("mnist", public_data / "mnist").X_train
    training, new = X[:10_000], X[-2000:]
    model = Autoencoder(32, max_iter=15).fit(training)
    assert -model.score(new) < 0.9 * pca_error(training.astype(float), new, 32)


def circle(rows, seed=0):
    angle = np.random.default_rng(seed).uniform(0, 2 * np.pi, rows)
    return np.column_stack([wave(k * angle) for k in (1, 2, 3) for wave in (np.sin, np.cos)])


def test_errors_are_those_of_the_round_trip_and_find_the_odd_row():
    X = 100 * circle(500) + 1e6
    model, X[7] = Autoencoder(2).fit(X), 1e6
    errors = model.reconstruction_error(X)
    rebuilt = model.inverse_transform(model.transform(X))
    assert_allclose(errors, np.mean((rebuilt - X) ** 2, axis=1))
    assert errors.argmax() == 7
    with pytest.raises(InputError, match=r"\(rows, 2\)"):
        model.inverse_transform(X)


def test_training_on_noise_removes_noise():
    clean = circle(500, seed=1)
    noisy, misses = clean + 0.2 * np.random.default_rng(2).normal(size=clean.shape), []
    for noise in (0, 0.3):
        model = Autoencoder(6, noise=noise, max_iter=100).fit(circle(1000))
        misses.append(np.mean((model.inverse_transform(model.transform(noisy)) - clean) ** 2))
    assert misses[1] < misses[0] / 2
