"""Rows in batches, in parts, on other machines and in mapped files give the answers in memory."""

import copy
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from rows_in_parts import Elsewhere, in_parts

from keenfit import (
    InputError,
    KNeighborsClassifier,
    KNeighborsRegressor,
    ModelFileError,
    NearestNeighbors,
    load,
    save,
)
from keenfit.augment import Flip
from keenfit.compute.rows import mapped

R = np.random.default_rng
ROWS = {
    "ties": R(0).integers(0, 3, (90, 3)),
    "tenths, whose roots round alike": R(0).integers(0, 9, (90, 3)) / 10,
    "bytes, then fractions": np.vstack([R(0).integers(0, 9, (50, 3)), R(0).random((40, 3))]),
    "sums past 2**53": np.array([[0, 0, 0]] * 2 + [[2**40, 1, i % 7] for i in range(88, 0, -1)]),
}
LABELS = np.array(["zebra", "ox", "cat"]).repeat(30)


def in_batches(model, X, y):
    for start in range(0, len(X), 13):
        model.partial_fit(X[start : start + 13], y[start : start + 13])
    return model


WAYS = {
    "batches": in_batches,
    "parts": lambda model, X, y: model.fit(in_parts(X, y, size=13)),
    "shards": lambda model, X, y: model.fit(Elsewhere(in_parts(X, y, size=13))),
    "both": lambda model, X, y: model.fit(X[:9], y[:9]).partial_fit(
        in_parts(X[9:], y[9:], size=13)
    ),
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(mapped, "PIECE_BYTES", 200)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("kind", ROWS)
def test_the_neighbours_are_those_in_memory(kind, metric, way):
    X, whole = ROWS[kind], KNeighborsClassifier(20, metric=metric, weights="distance")
    model = WAYS[way](copy.copy(whole), X, LABELS)
    whole.fit(X, LABELS)
    for queries in (X[::7], None):
        assert_equal(model.kneighbors(queries), whole.kneighbors(queries))
    assert_array_equal(model.predict_proba(X), whole.predict_proba(X))
    assert_array_equal(model.training_rows([[89, 0], [-2, 0]]), X[[[89, 0], [-2, 0]]])
    assert_array_equal(model.training_targets(np.arange(90)), LABELS)


@pytest.mark.parametrize("way", WAYS)
def test_the_other_models_and_their_files(way, tmp_path):
    X, path = R(0).normal(size=(90, 3)), tmp_path / "model"
    for cls, y in [
        (KNeighborsRegressor, X @ X[:2].T),
        (KNeighborsClassifier, np.column_stack([LABELS, LABELS[::-1]])),
    ]:
        save(WAYS[way](cls(), X, y), path)
        assert_array_equal(load(path, mapped=True).predict(X + 1), cls().fit(X, y).predict(X + 1))
    model, whole = WAYS[way](NearestNeighbors(), X, LABELS), NearestNeighbors().fit(X)
    for queries in (X + 1, None):
        found, expected = (each.radius_neighbors(queries) for each in (model, whole))
        assert_equal([list(part) for part in found], [list(part) for part in expected])


@pytest.mark.parametrize(("mode", "order"), [("r", "C"), ("r", "F"), ("r+", "C"), ("c", "C")])
def test_a_map_is_shared_only_if_nobody_can_write_it(mode, order, tmp_path):
    X = R(0).normal(size=(90, 3))
    np.save(tmp_path / "X.npy", np.asarray(X, order=order))
    rows = np.load(tmp_path / "X.npy", mmap_mode=mode)
    if mode != "r":
        rows[5] = X[5] = 7
    model = NearestNeighbors().fit(rows)
    assert np.shares_memory(model.rows_, rows) == ((mode, order) == ("r", "C"))
    assert_array_equal(rows, X)
    assert_equal(model.kneighbors(X), NearestNeighbors().fit(X).kneighbors(X))


def test_a_gap_in_a_map_is_named(tmp_path):
    np.save(tmp_path / "X.npy", np.where(np.arange(90) == 60, np.nan, 1)[:, None])
    with pytest.raises(InputError, match=r"NaN .* row 10, .* from row 50 of X"):
        NearestNeighbors().fit(np.load(tmp_path / "X.npy", mmap_mode="r"))


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak memory from /proc")
def test_a_mapped_model_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped, "PIECE_BYTES", 2**20)
    np.save(tmp_path / "X.npy", R(0).integers(0, 256, (2**16, 1024), np.uint8))
    X, y = np.load(tmp_path / "X.npy", mmap_mode="r"), np.arange(2**16)

    def use(rows):
        save(KNeighborsRegressor(1).fit(X[:rows], y[:rows]), tmp_path / "model")
        model = load(tmp_path / "model", mapped=True).partial_fit(X[:1] ^ 1, [-1])
        assert model.predict([X[rows - 1], X[0] ^ 1]).tolist() == [rows - 1, -1]

    use(2000)  # compiles
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    use(len(X))
    assert peak_bytes() - before < X.nbytes / 4
    with (tmp_path / "model").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(ModelFileError, match="damaged"):
        load(tmp_path / "model", mapped=True)


def test_growth_is_amortised_and_keeps_bytes():
    model, moves = NearestNeighbors().fit(np.uint8([[1, 2]])), 0
    for _ in range(300):
        before = model.rows_
        moves += not np.shares_memory(before, model.partial_fit([[3.0, 4.0]]).rows_)
    assert moves < 15 and model.rows_.dtype == np.uint8


@pytest.mark.parametrize("way", ["batches", "parts"])
def test_copies_of_a_model_grow_apart(way):
    X = R(0).normal(size=(90, 3))
    model = WAYS[way](KNeighborsRegressor(1), X, np.zeros(90))
    twin = copy.copy(model).partial_fit([[9, 9, 9]], [1])
    model.partial_fit([[8, 8, 8]], [2])
    assert [each.training_rows(90)[0] for each in (twin, model)] == [9, 8]
    assert [each.predict([[9, 9, 9]])[0] for each in (twin, model)] == [1, 2]


def test_later_images_get_their_copies():
    X = R(0).integers(0, 256, (30, 4), np.uint8)
    whole = KNeighborsRegressor(augment=Flip(1), n_copies=2)
    model = in_batches(copy.copy(whole), X, np.arange(30))
    assert_equal(vars(model), vars(whole.fit(X, np.arange(30))))


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[np.nan]], [0], {}, "NaN"),
        ([[1, 2]], [0], {}, "features"),
        ([[0.5]], ["a"], {}, "text"),
        ([[0.5]], [[0, 1]], {}, "like the earlier y"),
        ([[0.5]], [-1], {"classes": [0, 1]}, "not in classes"),
        ([[1]], [0], {"forgetting": 0.5}, "keeps every row"),
        (in_parts(np.array([[1], [np.inf]]), np.array([-1, 0]), size=1), None, {}, "infinity"),
        (in_parts(np.ones((1, 1)), np.ones(1), np.ones(1), size=1), None, {}, "no sample weights"),
        (in_parts(np.ones((1, 1)), size=1), None, {}, "requires y"),
    ],
)
def test_a_failed_batch_changes_nothing(X, y, options, message):
    model = KNeighborsClassifier(1).fit([[0]], [0]).partial_fit([[4]], [1])
    before = pickle.dumps(model)
    with pytest.raises(InputError, match=message):
        model.partial_fit(X, y, **options)
    assert pickle.dumps(model) == before
    assert model.partial_fit([[9]], [2]).predict([[0], [4], [9]]).tolist() == [0, 1, 2]
