"""Agreement with scikit-learn wherever it is right, and the right answer where it is not."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as theirs
from sklearn.calibration import calibration_curve

from keenfit import InputError, KeenfitWarning, metrics

NAMES = [
    np.arange(5),
    np.array([-100, -1, 3, 100, 127], np.int8),
    np.array([0, 7, 200, 254, 255], np.uint8),
    np.array([-(10**12), 0, 5, 10**6, 10**15]),
    np.array([-2.0, 0.0, 1.0, 3.0, 1e6]),
    np.array(["a", "b b", "cat", "dog", "é"]),
    np.array(["a", "b b", "cat", "dog", "é"], object),
]
some = settings(max_examples=20)


def assert_close(ours, expected):
    assert np.shape(ours) == np.shape(expected)
    np.testing.assert_allclose(ours, expected, rtol=1e-12, atol=1e-12)


def assert_agrees(name, *arguments, **options):
    ours, expected = (getattr(home, name)(*arguments, **options) for home in (metrics, theirs))
    pairs = zip(ours, expected, strict=True) if isinstance(expected, tuple) else [(ours, expected)]
    for one, other in pairs:
        assert one is None if other is None else assert_close(one, other) is None


@st.composite
def problems(draw, classes=st.integers(2, 5)):  # noqa: B008
    """True labels of every class, predicted ones, tied probabilities, and weights or None."""
    rng, k = np.random.default_rng(draw(st.integers(0, 2**32))), draw(classes)
    names, rows = draw(st.sampled_from(NAMES)), draw(st.integers(k, 60))
    y = np.r_[np.arange(k), rng.integers(k, size=rows - k)]
    odds = rng.integers(1, draw(st.sampled_from([3, 10**6])), (rows, k))
    weights = draw(st.sampled_from([None, rng.uniform(0.1, 3, rows), rng.integers(0, 4, rows)]))
    if weights is not None:
        weights[:k] += 1
    return names[y], names[rng.integers(k, size=rows)], odds / odds.sum(1, keepdims=True), weights


@some
@given(problems(), st.sampled_from([0, 1, np.nan]), st.sampled_from([0.5, 1, 2]))
def test_metrics_of_classes(problem, zero_division, beta):
    y, predicted, _, weights = problem
    for name in ("accuracy_score", "balanced_accuracy_score", "confusion_matrix"):
        assert_agrees(name, y, predicted, sample_weight=weights)
    assert_agrees("confusion_matrix", y, predicted, labels=y[1::-1], sample_weight=weights)
    assert_agrees("confusion_matrix", y, predicted, normalize="true", sample_weight=weights)
    options = {"sample_weight": weights, "zero_division": zero_division}
    for average in (None, "macro", "micro", "weighted"):
        options["labels"] = None if beta == 1 else y[1::-1]
        name = "precision_recall_fscore_support"
        assert_agrees(name, y, predicted, average=average, beta=beta, **options)


@some
@given(problems(st.just(2)), st.booleans(), st.sampled_from([None, 0.3]))
def test_metrics_of_two_classes(problem, flag, max_fpr):
    y, predicted, chances, weights = problem
    options = {"sample_weight": weights, "pos_label": y.tolist()[flag]}
    for name in ("precision_score", "recall_score", "f1_score"):
        assert_agrees(name, y, predicted, zero_division=0, **options)
    scores = chances[:, 1]
    assert_agrees("roc_auc_score", y, scores, sample_weight=weights, max_fpr=max_fpr)
    assert_agrees("log_loss", y, scores, sample_weight=weights)
    assert_agrees("average_precision_score", y, scores, **options)
    assert_agrees("brier_score_loss", y, scores, **options)
    drop = flag and (weights is None or weights.dtype.kind == "i")  # else rounding picks the points
    for name in ("roc_curve", "precision_recall_curve"):
        assert_agrees(name, y, scores, drop_intermediate=drop, **options)
    how = {"pos_label": options["pos_label"], "strategy": "quantile" if flag else "uniform"}
    how["n_bins"] = 5 if weights is None else "cube_root"
    assert_close(metrics.calibration_curve(y, scores, **how), calibration_curve(y, scores, **how))


@some
@given(problems(st.integers(3, 5)), st.sampled_from(["macro", "weighted", "micro", None]))
def test_metrics_of_probabilities(problem, average):
    y, _, chances, weights = problem
    options = {"sample_weight": weights, "average": average}
    assert_agrees("log_loss", y, chances, sample_weight=weights)
    assert_agrees("brier_score_loss", y, chances, sample_weight=weights)
    assert_agrees("roc_auc_score", y, chances, multi_class="ovr", **options)
    assert_agrees("average_precision_score", y, chances, **options)
    if average in ("macro", "weighted"):
        assert_agrees("roc_auc_score", y, chances, multi_class="ovo", average=average)


@some
@given(problems())
def test_reports(problem):
    y, predicted, _, weights = problem
    for labels in (None, y[:1]):
        options = {"zero_division": 0, "labels": labels, "sample_weight": weights}
        ours, expected = (
            home.classification_report(y, predicted, output_dict=True, **options)
            for home in (metrics, theirs)
        )
        assert list(ours) == list(expected)
        for name, row in expected.items():
            assert ours[name] == pytest.approx(row, rel=1e-12)


def test_the_reports_text_is_scikit_learns():
    y, predicted = ["cat", "dog", "dog", "eel", "eel"], ["cat", "cat", "dog", "eel", "dog"]
    assert metrics.classification_report(y, predicted) == theirs.classification_report(y, predicted)


@some
@given(st.integers(0, 2**32), st.integers(2, 50), st.sampled_from([(), (1,), (3,)]), st.booleans())
def test_metrics_of_numbers(seed, rows, outputs, weighted):
    rng = np.random.default_rng(seed)
    y, predicted = rng.normal(rng.normal(0, 10), size=(2, rows, *outputs))
    weights = rng.uniform(0.1, 2, rows) if weighted else None
    for multioutput in ("uniform_average", "raw_values"):
        for name in ("mean_squared_error", "root_mean_squared_error", "mean_absolute_error"):
            assert_agrees(name, y, predicted, sample_weight=weights, multioutput=multioutput)
    for multioutput in ("uniform_average", "raw_values", "variance_weighted"):
        assert_agrees("r2_score", y, predicted, sample_weight=weights, multioutput=multioutput)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [2, 17])
def test_many_rows_agree_and_do_not_depend_on_the_threads(weighted, digits, monkeypatch):
    monkeypatch.setattr("keenfit.evaluate.metrics.ranking._WORTH_LOADING", 0)
    rng, rows = np.random.default_rng(0), 280_001
    y = rng.integers(2, size=rows)
    scores = (y + rng.normal(size=rows)).round(digits)
    late = np.r_[y[:-2], 7, 3]  # classes that only the last block has
    options = {"sample_weight": rng.random(rows) if weighted else None}
    calls = {
        "roc_auc_score": (y, scores),
        "average_precision_score": (y, scores),
        "confusion_matrix": (late, (scores > 0.5).astype(np.int8)),
        "balanced_accuracy_score": (late, scores > 0.5),
        "r2_score": (scores, y),
    }
    for name, arguments in calls.items():
        assert_agrees(name, *arguments, **options)
    results = []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append([getattr(metrics, name)(*given, **options) for name, given in calls.items()])
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("classes", [3, 200, 3000])
def test_many_rows_of_text(classes):
    y, predicted = np.random.default_rng(0).integers(classes, size=(2, 40_000))
    names = np.array([f"class {number:04}" for number in range(classes)])
    expected = theirs.f1_score(y, predicted, average=None)
    assert_close(metrics.f1_score(names[y], names[predicted], average=None), expected)


@pytest.mark.parametrize(
    "column",
    [
        list,
        pd.Series,
        pd.Categorical,
        pl.Series,
        pl.DataFrame,
        lambda v: pd.Series(v, dtype="string"),
    ],
)
def test_containers(column):
    assert (
        metrics.accuracy_score(column(["a", "b", "b", "a"]), column(["a", "b", "a", "a"])) == 0.75
    )


def test_small_integers_do_not_wrap_round():
    y, predicted = np.array([0, 255], np.uint8), np.array([255, 0], np.uint8)
    assert metrics.mean_squared_error(y, predicted) == 255**2
    assert metrics.mean_absolute_error(y, predicted) == 255
    many = np.arange(120, dtype=np.int8)
    assert_close(metrics.confusion_matrix(many, many[::-1]), np.eye(120)[::-1])


@pytest.mark.parametrize(("offset", "unit"), [(1.7e15, 1), (0, 2.0**-600), (0, 2.0**600)])
def test_r2_is_exact_in_any_units(offset, unit):
    y, predicted = np.array([[1, 2, 4], [1, 3, 4]]) * unit + offset
    assert metrics.r2_score(y, predicted) == pytest.approx(1 - Fraction(3, 14), rel=1e-15)


def test_large_whole_scores_are_not_rounded_into_ties():
    assert metrics.roc_auc_score([0, 1], [2**60, 2**60 + 1]) == 1


@pytest.mark.parametrize(
    ("name", "arguments", "why"),
    [
        ("r2_score", ([0.1] * 3, [0.2] * 3), "y_true is constant"),
        ("r2_score", ([1], [1]), "only one row"),
        ("precision_score", ([0, 1], [0, 0]), "never predicted"),
        ("recall_score", ([0, 0], [0, 1]), "never true"),
        ("f1_score", ([0, 0], [0, 0]), "neither true nor predicted"),
        ("roc_auc_score", ([1, 1], [0.2, 0.3]), "no pair to rank"),
        ("average_precision_score", ([0, 0], [0.2, 0.3]), "no rows"),
    ],
)
def test_an_undefined_value_is_nan_and_says_why(name, arguments, why):
    with pytest.warns(KeenfitWarning, match=why) as caught:
        assert np.isnan(getattr(metrics, name)(*arguments))
    assert caught[0].filename == __file__


def test_a_curve_with_one_class_says_why_a_rate_is_undefined():
    with pytest.warns(KeenfitWarning, match="no negative rows"):
        curve = metrics.roc_curve([1, 1], [0.2, 0.3])
    assert np.isnan(curve.fpr).all() and curve.tpr.tolist() == [0, 0.5, 1]


def test_a_class_that_is_never_predicted_cannot_flatter_an_average():
    with pytest.warns(KeenfitWarning, match="counts as 0"):
        assert metrics.precision_score([0, 1, 2, 2], [0, 0, 2, 2], average="macro") == 0.5


@some
@given(problems())
def test_labelled_confusion_matrix(problem):
    y, predicted, _, weights = problem
    frame = metrics.labelled_confusion_matrix(y, predicted, sample_weight=weights).to_frame()
    expected = theirs.multilabel_confusion_matrix(y, predicted, sample_weight=weights)
    assert frame["label"].to_list() == sorted(set(y.tolist()))
    assert_close(frame["tn", "fp", "fn", "tp"].to_numpy(), expected.reshape(-1, 4))


def test_curves_give_their_areas_and_numbers():
    rng = np.random.default_rng(0)
    y, scores = rng.integers(3, size=500), rng.random(500).round(2)
    roc = metrics.roc_curve(y, scores, pos_label=2)
    assert roc.area == pytest.approx(theirs.roc_auc_score(y == 2, scores))
    assert roc.to_frame()["tpr"].to_list() == roc[1].tolist()
    assert len(repr(roc).splitlines()) == 13
    curve = metrics.precision_recall_curve(y, scores, pos_label=2)
    assert curve.average_precision == pytest.approx(theirs.average_precision_score(y == 2, scores))
    assert curve.to_frame().row(-1) == (np.inf, 1, 0)


def test_a_weight_in_a_calibration_curve_repeats_the_row():
    rng = np.random.default_rng(0)
    y, chances, times = rng.integers(2, size=50), rng.random(50), rng.integers(4, size=50)
    weighted = metrics.calibration_curve(y, chances, sample_weight=times)
    repeated = metrics.calibration_curve(y.repeat(times), chances.repeat(times))
    assert_close(weighted.to_frame().to_numpy(), repeated.to_frame().to_numpy())


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("accuracy_score", ([0, 1], [0]), {}, "y_pred has 1 rows"),
        ("accuracy_score", ([], []), {}, "at least one row"),
        ("accuracy_score", ([0, 1], ["0", "1"]), {}, "cannot be compared"),
        ("accuracy_score", ([0, 1], [0.2, 0.9]), {}, "row 0 is 0.2"),
        ("accuracy_score", (["a", None], ["a", "b"]), {}, "missing or infinite in row 1"),
        ("accuracy_score", (["a", np.nan], ["a", "b"]), {}, "missing or infinite in row 1"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1, -1]}, "negative in row 1"),
        ("f1_score", (["a", "b"], ["a", "b"]), {}, "positive class"),
        ("f1_score", ([0, 1, 2], [0, 1, 2]), {}, "average='macro'"),
        ("mean_squared_error", ([1, 2], [1, np.inf]), {}, "y_pred is missing or infinite in row 1"),
        ("mean_squared_error", ([1, 2], [[1, 2], [1, 2]]), {}, "one prediction for each"),
        ("mean_squared_error", (np.ma.masked_equal([1, 9], 9), [1, 2]), {}, "masked"),
        ("log_loss", ([0, 1], [0.5, 1.5]), {}, "Row 1 of y_proba is outside"),
        ("roc_auc_score", ([0, 1], [0.5, np.nan]), {}, "y_score is missing or infinite in row 1"),
        ("roc_auc_score", ([1, 0, 2], np.eye(3)), {"labels": [1, 0, 2]}, "must be sorted"),
        ("confusion_matrix", (range(30_000), range(30_000)), {}, "at most 25,000 classes"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1e308] * 2}, "too large to sum"),
        ("roc_curve", ([0, 1, 2], [1, 2, 3]), {}, "Name one of them"),
        ("calibration_curve", ([0, 1], [0.1, 0.2]), {"n_bins": 0}, "n_bins"),
    ],
)
def test_bad_input(name, arguments, options, message):
    with pytest.raises(InputError, match=message):
        getattr(metrics, name)(*arguments, **options)
