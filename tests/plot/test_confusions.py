import numpy as np
import pytest

from keenfit import InputError, metrics, plot

TRUE, PREDICTED = np.repeat([0, 0, 1, 1], [1, 2, 3, 4]), np.repeat([0, 1, 0, 1], [1, 2, 3, 4])


def cells(figure):
    numerals = figure.data[1]
    return dict(zip(zip(numerals.y, numerals.x, strict=True), numerals.text, strict=True))


def test_true_classes_are_rows_and_outcomes_follow_the_positive_class():
    usual = {(0, 0): "1<br>TN", (0, 1): "2<br>FP", (1, 0): "3<br>FN", (1, 1): "4<br>TP"}
    assert cells(plot.confusion_matrix(TRUE, PREDICTED)) == usual
    assert cells(plot.confusion_matrix(TRUE, PREDICTED, pos_label=0))[0, 1] == "2<br>FN"
    assert cells(plot.confusion_matrix(TRUE + 5, PREDICTED + 5))[0, 1] == "2"


def test_a_result_keeps_its_order_of_classes():
    result = metrics.labelled_confusion_matrix(TRUE, PREDICTED, labels=[1, 0])
    figure = plot.confusion_matrix(result, class_names=["no", "yes"])
    assert figure.layout.xaxis.ticktext == ("yes", "no")
    assert cells(figure)[0, 0] == "4<br>TP"


def test_of_many_classes_the_most_confused_are_drawn():
    figure = plot.confusion_matrix(np.arange(100), np.append(np.arange(99), 77))
    assert {"77", "99"} <= set(figure.layout.xaxis.ticktext)
    assert "30 most confused of 100" in figure.layout.title.subtitle.text
    assert len(figure.to_frame()) == 100


def test_amounts_are_refused_before_they_fill_the_memory():
    with pytest.raises(InputError, match="predicted_vs_true"):
        plot.confusion_matrix(np.arange(100_000), np.arange(100_000))
