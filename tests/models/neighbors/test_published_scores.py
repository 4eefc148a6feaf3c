import os
from pathlib import Path

import pytest

from keenfit import KNeighborsClassifier, NearestCentroid, load_dataset

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def test_nearest_centroid_on_mnist(public_data):
    X, y, X_test, y_test = load_dataset(public_data / "mnist")
    model = NearestCentroid().fit(X, y)
    assert (model.predict(X_test) == y_test).sum() == 8_203
    assert (model.predict(X) == y).sum() == 48_479


def right_by_one_neighbour(folder):
    X, y, X_test, y_test = load_dataset(folder)
    return (KNeighborsClassifier(1).fit(X, y).predict(X_test) == y_test).sum()


def test_one_neighbour_on_mnist(public_data):
    assert right_by_one_neighbour(public_data / "mnist") == 9_691


@pytest.mark.slow
@pytest.mark.skipif(
    not FASHION_MNIST.exists() and not os.environ.get("CI"), reason="needs dataset-fashion-mnist"
)
def test_one_neighbour_on_fashion_mnist():
    assert right_by_one_neighbour(FASHION_MNIST) == 8_497
