"""Gradient descent and nets on rows that are not in memory, and after a first fit."""

import pickle
import tracemalloc
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from logistic_oracle import synthetic
from numpy.testing import assert_allclose, assert_array_equal
from rows_in_parts import in_parts
from scipy.sparse import random_array
from sklearn.base import clone

import keenfit
from keenfit import (
    Autoencoder,
    GradientDescentClassifier,
    GradientDescentRegressor,
    InputError,
    MLPClassifier,
    MLPRegressor,
)
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts
from keenfit.compute.rows.spill import temporary_file
from keenfit.metrics import log_loss
from keenfit.models.stepwise import supply

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(supply, "WINDOW", 2**16)
    monkeypatch.setattr(supply, "_CARDS", 64)


def numbers(rows, seed=0):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(rows, 6)) + rng.normal(size=(rows, 1))
    return Z * [1e3, 1, 1, 1e-3, 1, 1] + [1e9, 0, 0, 0, 0, 0], Z[:, :3].sum(1) + rng.normal(
        size=rows
    )


def test_every_window_has_every_class_and_every_row_comes_once():
    labels, rng = np.arange(20_000) // 2000, np.random.default_rng(0)
    parts = in_parts(np.arange(20_000.0)[:, None], labels, size=170)
    with closing(temporary_file()) as file:
        deck, held = supply.Supply.of(parts, parts).dealt(file, rng, True, 1000, None)
        windows = list(deck.windows(7, rng, None))
    assert len(windows) > 5
    assert_allclose(np.bincount(held.y), 100, atol=5)
    for window in windows[:-1]:
        assert len(window.y) % 7 == 0
        assert_allclose(np.bincount(window.y) / len(window.y), 0.1, atol=0.04)
        assert_array_equal(window.X[:, 0] // 2000, window.y)
    rows = np.concatenate([block.X[:, 0] for block in (held, *windows)])
    assert_array_equal(np.sort(rows), np.arange(20_000))


@pytest.mark.parametrize(
    "model",
    [
        GradientDescentClassifier(batch_size=32, max_iter=5),
        MLPClassifier((32,), max_iter=5),
        MLPClassifier((32,), max_iter=5, early_stopping=True),
    ],
    ids=str,
)
def test_a_file_sorted_by_label_trains_as_well_as_shuffled_rows(model):
    X, y = synthetic(24_000, 8, 10)
    order = y[:20_000].argsort()
    names = np.array(list("abcdefghij"), object)[y]
    streamed = clone(model).fit(in_parts(X[order], names[order], size=200))
    in_memory = clone(model).fit(X[:20_000], names[:20_000])
    ours, best = (log_loss(y[20_000:], m.predict_proba(X[20_000:])) for m in (streamed, in_memory))
    assert ours < best + 0.01
    assert streamed.classes_.tolist() == list("abcdefghij")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"penalty": "l1", "alpha": 0.1},
        {"batch_size": 7, "shuffle": False, "max_iter": 3},
        {"batch_size": 1, "shuffle": False, "max_iter": 1, "learning_rate_init": 0.001},
        {"optimizer": "momentum", "learning_rate_init": 0.1, "max_iter": 5},
    ],
    ids=str,
)
def test_descent_takes_the_steps_that_it_takes_in_memory(settings):
    X, y = numbers(5000)
    weights = np.random.default_rng(1).integers(3, size=5000) * (np.arange(5000) > 700)
    found = GradientDescentRegressor(**settings).fit(in_parts(X, y, weights, size=600))
    expected = GradientDescentRegressor(**settings).fit(X, y, sample_weight=weights)
    assert_allclose(found.predict(X), expected.predict(X), atol=1e-5)
    assert found.loss_ == pytest.approx(expected.loss_)


def test_full_batches_send_only_summaries_of_sparse_balanced_classes():
    X = random_array((4000, 100), density=0.1, format="csr", rng=np.random.default_rng(0))
    y = np.digitize(X @ np.cos(np.arange(100)) + np.sin(np.arange(4000)), [0, 2])

    class Distant(LocalParts):
        load = None

        def each(self, function, *beside):
            here = LocalParts(self.loaders, self.n_columns)
            return here.each(pickle.loads(pickle.dumps(function)), *beside)

    model = GradientDescentClassifier(class_weight="balanced", alpha=1e-3)
    found = clone(model).fit(Distant(in_parts(X, y, size=1500).loaders, 100))
    assert found.loss_ == pytest.approx(model.fit(X, y).loss_, rel=1e-6)
    stepped = model.set_params(batch_size=50, max_iter=6).fit(in_parts(X, y, size=1500))
    assert stepped.cost(X, y) == pytest.approx(found.loss_, rel=0.02)


def test_a_robust_loss_and_early_stopping():
    X, y = numbers(30_000)
    order, clean = y.argsort(), y.copy()
    y[::50] = 1e6
    model = GradientDescentRegressor("huber", early_stopping=True, batch_size=64, max_iter=15)
    assert model.fit(in_parts(X[order], y[order], size=900)).score(X, clean) > 0.92
    assert model.epsilon_ == pytest.approx(0.1 * clean.std(), rel=0.15)


def test_nets_for_several_targets_and_for_none():
    X, y = numbers(6000)
    Y, order = np.c_[y, 1e4 * np.abs(X[:, 1])], y.argsort()
    assert MLPRegressor(max_iter=10).fit(in_parts(X[order], Y[order], size=500)).score(X, Y) > 0.94
    X = X[order][:, [1, 2, 4, 5]]
    coder = Autoencoder(1, hidden_layer_sizes=(), max_iter=2).fit(in_parts(X, size=500))
    assert -coder.score(X) == pytest.approx(np.linalg.eigvalsh(np.cov(X.T, ddof=0))[:3].sum() / 4)


@pytest.mark.parametrize(
    "model",
    [GradientDescentRegressor(batch_size=64), MLPRegressor((8,))],
    ids=["descent", "net"],
)
def test_memory_does_not_grow_with_the_rows(model):
    def part(number):
        return Block(*numbers(2000, number))

    model.set_params(max_iter=1, early_stopping=True, n_jobs=1)
    model.fit(LocalParts([partial(part, n) for n in range(3)], 6))
    tracemalloc.start()
    try:
        model.fit(LocalParts([partial(part, n) for n in range(60)], 6, n_jobs=1))
        assert tracemalloc.get_traced_memory()[1] < 60 * 2000 * 7 * 8 / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("model", [GradientDescentRegressor(), MLPRegressor()], ids=str)
def test_bad_parts_are_named(model):
    X, y = numbers(5000)
    X[4000, 1] = np.nan
    with pytest.raises(InputError, match=r"NaN .* column 1"):
        model.fit(in_parts(X, y, size=900))
    with pytest.raises(InputError, match="zero in every row"):
        model.fit(in_parts(X[:99], y[:99], np.zeros(99), size=50))
    with pytest.raises(InputError, match="forgetting"):
        model.partial_fit(X[:99], y[:99], forgetting=0)


@pytest.mark.parametrize("model", [GradientDescentRegressor(), MLPRegressor(max_iter=10)], ids=str)
def test_a_few_more_rows_do_not_undo_a_fit_unless_it_is_forgotten(model, tmp_path):
    X, y = numbers(12_000)
    before = model.fit(X[:8000], y[:8000]).score(X[9000:], y[9000:])
    keenfit.save(model, tmp_path / "model.keenfit")
    kept, forgetful = (keenfit.load(tmp_path / "model.keenfit") for _ in range(2))
    for start in range(8000, 8200, 20):
        for each in (model, kept):
            each.partial_fit(X[start : start + 20], y[start : start + 20])
        assert kept.score(X[9000:], y[9000:]) > before - 0.001
    assert_array_equal(model.predict(X), kept.predict(X))
    drifted = y + 5 * X[:, 4]
    kept.partial_fit(in_parts(X[:1500], drifted[:1500], size=400))
    forgetful.partial_fit(X[:1500], drifted[:1500], forgetting=0.001)
    misses = [1 - each.score(X[9000:], drifted[9000:]) for each in (kept, forgetful)]
    assert misses[1] < min(misses[0] / 1.5, 0.06)


@pytest.mark.parametrize("model", [GradientDescentRegressor(), MLPRegressor((16,), max_iter=9)])
@pytest.mark.parametrize(("updates", "forgetting"), [(1, 1.0), (10, 1.0), (1, 0.25)])
def test_rows_that_have_drifted_count_by_their_share(model, updates, forgetting):
    X = np.random.default_rng(0).normal(size=(8000, 2))
    y = np.repeat([3, 5], [6000, 2000]) * X[:, 0] + X[:, 1]
    model.fit(X[:6000], y[:6000])
    for rows in np.split(np.arange(6000, 8000), updates):
        model.partial_fit(X[rows], y[rows], forgetting=forgetting)
    slope = np.polyfit(X[:, 0], model.predict(X) - X[:, 1], 1)[0]
    assert slope == pytest.approx(np.average([3, 5], weights=[6 * forgetting, 2]), abs=0.2)
