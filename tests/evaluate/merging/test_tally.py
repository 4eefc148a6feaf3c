"""Merged tallies against the metrics of all the rows at once."""

import pickle
from functools import reduce

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from keenfit.evaluate.merging.tally import Tally
from keenfit.evaluate.metrics.registry import METRICS
from keenfit.evaluate.uncertainty.intervals import confidence_interval
from keenfit.study.scoring import all_scores


def merged(cuts, arrays, classes=None):
    parts = zip(*(np.split(array, cuts) for array in arrays), strict=True)
    tallies = (Tally.of(*part, classes=classes) for part in parts)
    return pickle.loads(pickle.dumps(reduce(Tally.merge, tallies)))


def assert_near_intervals(tally, y, predicted, chances=None, classes=None):
    assert tally.intervals().keys() == tally.scores().keys() - {"total", "correct"}
    for name, (low, high) in tally.intervals().items():
        answer = predicted if METRICS[name].method == "predict" else chances
        exact = confidence_interval(name, y, answer, labels=classes)
        slack = 0.3 if name == "roc_auc" and len(classes) > 2 else 0.03
        assert (low, high) == pytest.approx((exact.low, exact.high), abs=slack * (high - low))


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1.7e9, 1), (0, 1e100), (0, 1e-170)])
def test_errors(offset, unit):
    rng = np.random.default_rng(0)
    y = np.sort(rng.normal(size=6000))
    y, predicted = offset + unit * y, offset + unit * (y + rng.normal(size=6000) / 3)
    tally = merged([0, 1, 700, 700, 3000], (y, predicted))
    expected = all_scores(y, predicted, None, None, None, "mse")
    assert tally.scores("mse") == pytest.approx(expected, rel=1e-12, abs=0)
    if unit == 1:
        assert_near_intervals(tally, y, predicted)


def test_a_constant_target_has_no_r2():
    assert np.isnan(merged([3], (np.full(9, 0.1), np.arange(9.0))).scores()["r2"])


def guesses(rows, classes, present):
    rng = np.random.default_rng(1)
    y = np.sort(rng.choice(present, rows, p=softmax(np.arange(len(present)) / 2)))
    chances = softmax((y[:, None] == classes) + rng.normal(size=(rows, len(classes))), axis=1)
    return y, classes[chances.argmax(axis=1)], chances


@pytest.mark.parametrize(
    ("known", "present"), [("ab", "ab"), ("abc", "abc"), ("abc", "ac"), ("bc", "abc"), ("ab", "b")]
)
def test_classes(known, present):
    classes = np.array(list(known), object)
    arrays = guesses(3000, classes, np.array(list(present), object))
    tally = merged([0, 5, 1000], arrays, classes)
    assert not tally.binned and tally.labels.tolist() == list(present)
    for name in (
        "balanced_accuracy",
        "precision",
        "f1_weighted",
        "roc_auc_ovr_weighted",
        "average_precision",
    ):
        expected = all_scores(*arrays, classes, None, name)
        assert tally.scores(name) == pytest.approx(expected, rel=1e-12, nan_ok=True)
    if known == present:
        assert_near_intervals(tally, *arrays, classes)


@pytest.mark.parametrize("squeeze", [lambda p: p, lambda p: 1e-4 + p * 1e-9, lambda p: 1 - p**9])
def test_binned_areas_are_close_and_the_same_for_any_parts(squeeze):
    classes = np.array([0, 1])
    y, predicted, chances = guesses(50_000, classes, classes)
    own = squeeze(chances[:, 1])
    arrays = y, predicted, np.column_stack([1 - own, own])
    one, other = (merged(cuts, arrays, classes) for cuts in ([], [10, 9000, 45_000]))
    assert "roc_auc" in one.binned and one.scores()["roc_auc"] == other.scores()["roc_auc"]
    assert one.scores()["roc_auc"] == pytest.approx(roc_auc_score(y, own), abs=2e-6)
