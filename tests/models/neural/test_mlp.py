import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn import linear_model, neural_network
from sklearn.datasets import load_diabetes, load_digits, load_iris, make_moons
from sklearn.metrics import log_loss

import keenfit
from keenfit import InputError, MLPClassifier, MLPRegressor
from keenfit.prepare.images.augmentation import Augmenter


def plane(rows=400, columns=4, noise=1.0):
    """Synthetic, in awkward units."""
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(rows, columns))
    y = Z[:, :3] @ [1, -1, 0.5] + noise * rng.normal(size=rows)
    return Z * np.resize([1e6, 1, 1e-3, 10], columns) + np.resize([1.7e9, 0], columns), y


def test_with_no_hidden_layer_it_is_linear_regression():
    X, y = plane()
    net, line = MLPRegressor((), alpha=0).fit(X, y), keenfit.LinearRegression().fit(X, y)
    assert_allclose(net.predict(X), line.predict(X), atol=2e-3)
    assert_allclose(net.coefs_[0][:3, 0], line.coef_[:3], rtol=1e-3)


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_with_no_hidden_layer_it_is_logistic_regression(edges):
    X, y = plane()
    labels, Z = np.digitize(y, edges), (X - X.mean(axis=0)) / X.std(axis=0)
    exact = linear_model.LogisticRegression(alpha=0, tol=1e-10).fit(Z, labels)
    net = MLPClassifier((), alpha=0).fit(X, labels)
    assert_allclose(net.predict_proba(X), exact.predict_proba(Z), atol=2e-3)


def test_steps_and_alpha_are_those_of_scikit_learn():
    X, y = make_moons(64, noise=0.2, random_state=0)
    shared = {"alpha": 2.0, "batch_size": 16, "shuffle": False, "solver": "sgd", "momentum": 0.8}
    shared |= {"hidden_layer_sizes": (5, 4), "activation": "tanh", "learning_rate_init": 0.05}
    theirs = neural_network.MLPClassifier(**shared, nesterovs_momentum=False, random_state=0)
    ours = MLPClassifier(**shared, standardize=False, learning_rate="constant")
    for model in (ours, theirs):
        model.partial_fit(X, y, classes=[0, 1])
    ours.coefs_, ours.intercepts_ = copy.deepcopy((theirs.coefs_, theirs.intercepts_))
    for model in (ours, theirs):
        model.set_params(warm_start=True, max_iter=1)
    with pytest.warns(Warning, match="Maximum iterations"):
        theirs.fit(X, y)
    assert_allclose(ours.fit(X, y).predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    assert ours.loss_ == pytest.approx(theirs.loss_, rel=1e-5)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_every_seed_learns_separable_points(early_stopping):
    labels = np.arange(200) % 2
    X = np.random.default_rng(0).uniform(size=(200, 2)) + 1.5 * labels[:, None]
    for seed in range(20):
        model = MLPClassifier(random_state=seed, early_stopping=early_stopping)
        assert model.fit(X, labels).score(X, labels) == 1


def test_the_penalty_follows_the_noise():
    X, y = load_diabetes(return_X_y=True)
    chosen, free = (MLPRegressor(alpha=alpha).fit(X[:300], y[:300]) for alpha in (None, 0))
    assert chosen.score(X[300:], y[300:]) > max(0.45, free.score(X[300:], y[300:]) + 0.1)
    x = np.linspace(-6, 6, 400)[:, None]
    clean = MLPRegressor().fit(x[::2], np.sin(x[::2, 0]))
    assert clean.score(x[1::2], np.sin(x[1::2, 0])) > 0.99
    assert clean.alpha_ < chosen.alpha_ / 20


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_raw_pixels_need_no_tuning(activation, optimizer):
    X, y = load_digits(return_X_y=True)
    model = MLPClassifier((32, 32), activation, optimizer=optimizer, max_iter=80, alpha=1e-4)
    assert model.fit(15 * X[::2].astype(np.uint8), y[::2]).score(15 * X[1::2], y[1::2]) > 0.88


def test_early_stopping_restores_the_best_weights():
    X, y = plane(300, 20)
    given = {"X_val": X[100:], "y_val": y[100:] > 0}
    model = MLPClassifier(max_iter=500, n_iter_no_change=7).fit(X[:100], y[:100] > 0, **given)
    curve = model.validation_loss_curve_
    assert model.stop_reason_ == "early_stopping"
    assert model.best_epoch_ < model.n_iter_ <= model.best_epoch_ + 7
    assert log_loss(y[100:] > 0, model.predict_proba(X[100:])) == pytest.approx(min(curve), 1e-4)


def test_costs_are_in_the_units_of_the_target():
    X, y = plane()
    model = MLPRegressor(alpha=0, max_iter=30, history="batch", batch_size=100).fit(X, 50 * y)
    assert model.loss_ == pytest.approx(np.mean((model.predict(X) - 50 * y) ** 2) / 2, 0.02)
    assert model.history_.step == list(range(1, 121))


def test_l1_zeroes_the_weights_of_idle_columns():
    X, y = plane(600, 12, noise=0.1)
    model = MLPRegressor(16, penalty="l1", alpha=20, batch_size=None, max_iter=1000).fit(X, y)
    assert model.coefs_[0].any(axis=1).tolist() == [True] * 3 + [False] * 9


def test_dropout_curbs_overfitting():
    X, y = plane(2200, 8, noise=2)
    free, curbed = (
        MLPRegressor(alpha=0, dropout=rates, input_dropout=rates[0] / 2).fit(X[:200], y[:200])
        for rates in ([0, 0], [0.5, 0.2])
    )
    assert free.score(X[:200], y[:200]) > curbed.score(X[:200], y[:200])
    assert free.score(X[200:], y[200:]) < curbed.score(X[200:], y[200:])


def test_class_and_sample_weights_set_the_odds():
    X, y = np.zeros((400, 1)), np.arange(400) % 4 == 0
    for model, odds in [
        (MLPClassifier(class_weight="balanced").fit(X, y), 0.5),
        (MLPClassifier().fit(X, y, sample_weight=1 + 8 * y), 0.75),
    ]:
        assert model.predict_proba([[0]])[0, 1] == pytest.approx(odds, abs=0.01)


def test_a_stream_may_start_with_single_rows_and_pass_through_a_file(tmp_path):
    X, y = plane(4000, noise=0.1)
    model = MLPRegressor()
    for rows in np.split(np.arange(3000), [1, 2, 3, 5, *range(10, 3000, 50)]):
        model.partial_fit(X[rows], 1e4 * y[rows])
    assert model.score(X[3000:], 1e4 * y[3000:]) > 0.95
    keenfit.save(model, tmp_path / "net.keenfit")
    twins = model, keenfit.load(tmp_path / "net.keenfit")
    assert_array_equal(*(each.partial_fit(X, 1e4 * y).predict(X) for each in twins))


def test_only_training_rows_are_distorted_and_afresh(monkeypatch):
    X, y = load_digits(return_X_y=True)
    draw, seen = Augmenter.draw, {}

    def noting(self, rows, *arguments, **options):
        images = draw(self, rows, *arguments, **options)
        for row, image in zip(rows, images, strict=True):
            seen.setdefault(row, set()).add(image.tobytes())
        return images

    monkeypatch.setattr(Augmenter, "draw", noting)
    MLPClassifier(augment="rotate", early_stopping=True, max_iter=3).fit(X[:200], y[:200])
    assert len(seen) == 180
    assert min(map(len, seen.values())) >= 3


def test_rows_scaled_piece_by_piece_give_the_same_net(monkeypatch):
    X, y = load_digits(return_X_y=True)
    model = MLPClassifier(max_iter=2, standardize=True, dropout=0.1)
    whole = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr("keenfit.models.neural.examples._WHOLE", 0)
    monkeypatch.setattr("keenfit.models.neural.examples._PIECE", 10_000)
    model.set_params(n_jobs=2)
    assert_array_equal(model.fit(X.astype(np.uint8), y).predict_proba(X), whole)
    assert_allclose(model.fit(csr_array(X), y).predict_proba(X), whole, rtol=1e-9)
    copied = model.set_params(standardize=False).fit(X / 16, y).predict_proba(X)
    assert_array_equal(model.fit((X / 16).astype("f4", "C"), y).predict_proba(X), copied)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "sgd", "learning_rate_init": 50}, "too high"),
        ({"hidden_layer_sizes": (5, 0)}, "hidden_layer_sizes"),
        ({"hidden_layer_sizes": (10**5, 10**5)}, "8 GiB"),
        ({"dropout": [0.1]}, "2 hidden layers"),
        ({"input_dropout": 1}, "below 1"),
        ({"activation": "swish"}, "tanh"),
        ({"learning_rate": 0.1}, "learning_rate_init"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        MLPRegressor(**options).fit(*plane())


@pytest.mark.parametrize("activation", ["relu", "logistic"])
def test_threads_that_share_each_step_give_the_same_weights(activation, monkeypatch):
    monkeypatch.setattr("keenfit.models.neural.learner._LEAST_WORK", 1)
    X, y = load_digits(return_X_y=True)
    model = MLPClassifier((300, 200), activation, dropout=0.2, input_dropout=0.1, alpha=0.1)
    model.set_params(batch_size=128, max_iter=2)  # the last batch is too small for all threads
    alone = copy.deepcopy(model.set_params(n_jobs=1).fit(X, y))
    for threads in (2, 5):
        model.set_params(n_jobs=threads).fit(X, y)
        assert_array_equal(model.decision_function(X), alone.decision_function(X))
        assert_allclose(model.loss_curve_, alone.loss_curve_, rtol=1e-6)


def test_targets_must_keep_their_shape():
    X, y = plane()
    with pytest.raises(InputError, match="y_val has 1 columns"):
        MLPRegressor().fit(X, np.c_[y, y], X_val=X, y_val=y)
    with pytest.raises(InputError, match="Start again"):
        MLPRegressor().partial_fit(X, y).partial_fit(X, np.c_[y, y])


def test_with_no_hidden_layer_correlated_columns_reach_the_optimum():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 1)) + 0.01 * rng.normal(size=(500, 3))
    y = 100 * (X[:, 0] - X[:, 1]) + rng.logistic(size=500)
    line = linear_model.LinearRegression().fit(X, y).predict(X)
    odds = linear_model.LogisticRegression(alpha=1e-12, tol=1e-10).fit(X, y > 0).predict_proba(X)
    X = np.c_[X, X[:, 0], np.ones(500)]
    net = MLPRegressor((), warm_start=True).fit(X, y)
    assert_allclose(net.predict(X), line, atol=0.02)
    assert_allclose(MLPClassifier(()).fit(X, y > 0).predict_proba(X), odds, atol=0.01)
    net.set_params(max_iter=1, learning_rate_init=1e-9).fit(X, y)
    assert_allclose(net.predict(X), line, atol=0.02)


def test_with_no_hidden_layer_nearly_separable_classes_reach_the_optimum():
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    exact = linear_model.LogisticRegression(alpha=1e-12, solver="newton-cholesky").fit(X, y)
    assert_allclose(MLPClassifier(()).fit(X, y).predict_proba(X), exact.predict_proba(X), atol=0.03)


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_every_argument_of_scikit_learn_is_accepted(name):
    arguments = getattr(neural_network, name)(max_iter=3, random_state=0).get_params()
    net = getattr(keenfit, name)(**arguments).fit(*make_moons(50, random_state=0))
    assert net.best_loss_ == min(net.loss_curve_)


def test_one_hot_labels_are_refused_with_the_way_out():
    with pytest.raises(InputError, match="argmax"):
        MLPClassifier().fit(np.eye(3), np.eye(3))
