import numpy as np
import pytest

from keenfit import InputError, plot


class LeftOrRight:
    def predict(self, X):
        return np.where(X[:, 0] < 1, "left", "right")


def test_the_map_is_the_models_with_a_border_between_classes():
    figure = plot.decision_regions(LeftOrRight(), [[0, 0], [4, 9]], ["left", "right"])
    ground = figure.data[0]
    expected = (ground.x >= 1).astype(int)
    expected[expected.argmax() - 1] = 2
    assert (ground.z == expected).all()
    assert [(dots.name, dots.x.tolist()) for dots in figure.data[1:]] == [
        ("left", [0]),
        ("right", [4]),
    ]


def test_without_labels_rows_take_the_models():
    figure = plot.decision_regions(LeftOrRight(), [[3, 0], [0, 1], [4, 2]])
    assert figure.data[2].customdata.tolist() == [0, 2]


def test_thinning_keeps_a_rare_class():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    y = np.where(np.arange(len(X)) == 500, "rare", "left")
    figure = plot.decision_regions(LeftOrRight(), X, y)
    assert sum(len(dots.x) for dots in figure.data[1:]) == 4000
    assert figure.data[2].customdata.tolist() == [500]


def test_too_many_classes_are_refused():
    with pytest.raises(InputError, match="told apart"):
        plot.decision_regions(LeftOrRight(), np.ones((99, 2)), list(map(str, range(99))))
