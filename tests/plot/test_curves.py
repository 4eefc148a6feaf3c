import numpy as np
import pytest

from keenfit import InputError, KNeighborsRegressor, plot
from keenfit.evaluate.validation.curves import LearningCurve, ValidationCurve
from keenfit.evaluate.validation.decomposition import BiasVariance, BiasVarianceCurve

TRAIN = np.array([[1.0, 1, 1], [3, 3, 3], [2, 2, 2]])
TEST = np.array([[4.0, 5, 6], [7, 7, 7], [2, 2, 5]])


def drawn(values, greater_is_better=False, test=TEST):
    return plot.validation_curve(ValidationCurve("m", greater_is_better, TRAIN, test, "k", values))


def test_values_are_drawn_in_order_with_the_best_marked():
    figure = drawn([9, 1, 4])
    validation = figure.data[3]
    assert (validation.x.tolist(), validation.y.tolist()) == ([1, 4, 9], [7, 3, 5])
    assert figure.layout.shapes[0].x0 == 4
    assert drawn([9, 1, 4], greater_is_better=True).layout.shapes[0].x0 == 1


def test_a_band_is_a_standard_deviation_within_the_folds_scores():
    figure = plot.learning_curve(LearningCurve("m", True, TRAIN, TEST, np.array([5, 10, 20])))
    spread = np.sqrt(2 / 3)
    np.testing.assert_allclose(figure.data[2].y, [5 - spread, 7, 2, 3 + 2**0.5, 7, 5 + spread])


def test_the_axis_suits_the_values():
    assert drawn([0.01, 1, 100]).layout.xaxis.type == "log"
    assert drawn([1, 50, 100]).layout.xaxis.type is None
    assert drawn([0, 1, 1000]).layout.xaxis.type is None
    assert drawn([None, (8, 8), "auto"]).layout.xaxis.ticktext == ("None", "(8, 8)", "auto")


def test_failed_fits_leave_gaps():
    assert drawn([1, 2, 3], test=TEST * [[1], [1], [np.nan]]).layout.shapes[0].x0 == 1
    assert not drawn([1, 2, 3], test=TEST * np.nan).layout.shapes


def test_bias_is_not_passed_off_as_free_of_noise():
    terms = [BiasVariance("squared", 5, 4, 1, None), BiasVariance("squared", 3, 1, 2, None)]
    figure = plot.bias_variance(BiasVarianceCurve("degree", [1, 2], terms))
    lines = {line.name: line.y.tolist() for line in figure.data}
    assert lines == {"bias² + noise": [4, 1], "variance": [1, 2], "total": [5, 3]}
    assert figure.layout.shapes[0].x0 == 2
    bars = plot.bias_variance(BiasVariance("0-1", 0.4, 0.3, -0.1, 0.2)).data[0]
    assert bars.x == ("bias", "net variance", "noise", "total")
    assert bars.y == (0.3, -0.1, 0.2, 0.4)


@pytest.mark.parametrize("name", ["validation_curve", "learning_curve", "bias_variance"])
def test_anything_but_the_result_is_refused(name):
    with pytest.raises(InputError, match=f"keenfit.{name}"):
        getattr(plot, name)((TRAIN, TEST))


def test_the_curve_of_an_automatic_k_has_no_training_line():
    model = KNeighborsRegressor("auto").fit([[0], [1], [3]], [0, 2, 4])
    figure = plot.validation_curve(model.cv_curve_)
    assert [line.name for line in figure.data if line.name] == ["validation"]
    assert figure.data[-1].y.tolist() == figure.to_frame()["validation_mean"].to_list() == [4, 6]
