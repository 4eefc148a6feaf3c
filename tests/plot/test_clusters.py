import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from keenfit import InputError, KMeans, plot

X = np.random.default_rng(0).normal(size=(90, 4)) + 20 * np.eye(4)[np.arange(90) % 3] * [3, 2, 1, 0]


def test_the_map_is_on_the_principal_components():
    figure = plot.cluster_map(X + 1.7e9, np.arange(90) % 3)
    places = figure.to_frame().select("x", "y").to_numpy()
    assert_allclose(abs(places), abs(PCA(2).fit_transform(X)), atol=1e-5)
    assert [(trace.name, len(trace.x)) for trace in figure.data] == [
        (f"cluster {j}", 30) for j in range(3)
    ]


def test_one_column_is_drawn_against_the_cluster():
    figure = plot.cluster_map([5, 6, 20], ["a", "a", "b"], names="<age>")
    assert figure.to_frame().rows() == [(5, 0, "a"), (6, 0, "a"), (20, 1, "b")]
    assert figure.layout.xaxis.title.text == "&#60;age&#62;"


def test_the_curves_mark_the_choice():
    model = KMeans("auto", random_state=0).fit(X)
    figure = plot.cluster_count(model)
    assert figure.layout.shapes[0].x0 == 3
    assert_allclose(figure.data[0].y, model.curves_["silhouette"])
    with pytest.raises(InputError, match="auto"):
        plot.cluster_count(KMeans(3).fit(X))
