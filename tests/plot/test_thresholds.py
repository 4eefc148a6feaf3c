import numpy as np
import pytest
from sklearn import calibration as their_calibration
from sklearn import metrics as theirs

from keenfit import InputError, metrics, plot

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 2, 200)
SCORES = (0.3 * Y + 0.7 * RANDOM.uniform(size=200)).round(2)
CLASSES = RANDOM.integers(0, 3, 200)
CHANCES = RANDOM.dirichlet([1, 1, 1], 200)
FIGURES = [plot.roc, plot.precision_recall, plot.calibration]


def test_roc_draws_scikit_learns_points_with_their_thresholds():
    curve = plot.roc(Y, SCORES).data[1]
    expected = theirs.roc_curve(Y, SCORES, drop_intermediate=False)
    np.testing.assert_allclose([curve.x, curve.y, np.array(curve.text, float)], expected)


def test_each_stop_of_the_slider_marks_what_its_threshold_does():
    steps = plot.roc(Y, SCORES).layout.sliders[0].steps
    assert len(steps) == 41
    for step in steps:
        spot, shape, _ = step.args
        called = shape["shapes[0].x0"] <= SCORES
        assert spot["x"][0][0] == pytest.approx(called[Y == 0].mean())
        assert spot["y"][0][0] == pytest.approx(called[Y == 1].mean())


def test_the_distributions_are_each_classes_weighted_histogram():
    weights = np.arange(200) % 3 + 1
    figure = plot.roc(np.array(["ham", "spam"])[Y], SCORES, sample_weight=weights)
    for trace, name, own in zip(figure.data[2:4], ["spam", "ham"], [Y == 1, Y == 0], strict=True):
        counts = np.histogram(SCORES[own], trace.x, weights=weights[own])[0]
        assert trace.name == name
        np.testing.assert_allclose(trace.y[:-1], counts / counts.sum(), atol=1e-12)


def test_the_steps_of_precision_enclose_the_average_precision():
    guess, curve = plot.precision_recall(Y, SCORES).data
    assert curve.line.shape == "hv"
    area = -np.diff(curve.x) @ curve.y[:-1]
    assert area == pytest.approx(theirs.average_precision_score(Y, SCORES))
    assert guess.y[0] == pytest.approx(Y.mean())


def test_calibration_draws_scikit_learns_bins():
    curve = plot.calibration(Y, SCORES, n_bins=4).data[1]
    expected = their_calibration.calibration_curve(Y, SCORES, n_bins=4)
    np.testing.assert_allclose([curve.y, curve.x], expected)


@pytest.mark.parametrize(
    ("figure", "result"),
    [
        (plot.roc, metrics.roc_curve),
        (plot.precision_recall, metrics.precision_recall_curve),
        (plot.calibration, metrics.calibration_curve),
    ],
)
def test_a_result_is_drawn_as_it_is(figure, result):
    found = result(Y, SCORES)
    assert figure(found).to_frame().equals(found.to_frame())


@pytest.mark.parametrize("figure", FIGURES)
def test_each_class_takes_its_own_column(figure):
    together = figure(CLASSES, CHANCES, class_names="abc").to_frame()
    for code, name in enumerate("abc"):
        alone = figure(code == CLASSES, CHANCES[:, code]).to_frame()
        assert together.filter(label=name).drop("label").equals(alone)
        assert figure(CLASSES, CHANCES, pos_label=code).to_frame().equals(alone)


def test_a_long_curve_is_thinned_but_keeps_its_area():
    y = np.random.default_rng(1).integers(0, 2, 20_000)
    scores = y + np.random.default_rng(2).normal(size=len(y))
    figure = plot.roc(y, scores)
    curve = figure.data[1]
    assert len(curve.x) < 1000 < len(figure.to_frame())
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(theirs.roc_auc_score(y, scores), 1e-4)


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize(
    ("y", "scores", "options", "message"),
    [
        (Y * 0, SCORES, {}, "one class only"),
        (CLASSES, SCORES, {}, "column of scores for each"),
        (Y, SCORES, {"pos_label": "yes"}, "Check pos_label"),
        (Y, SCORES[:9], {}, "9 rows"),
        (Y, None, {}, "at least one row"),
        (np.arange(50), np.eye(50), {}, "too many"),
    ],
)
def test_bad_input_is_named(figure, y, scores, options, message):
    with pytest.raises(InputError, match=message):
        figure(y, scores, **options)
