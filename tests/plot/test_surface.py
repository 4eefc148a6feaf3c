import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import coo_array
from sklearn.linear_model import LinearRegression

from keenfit import InputError, plot

X = np.random.default_rng(0).uniform(size=(30, 2)) * [10, 100]
Y = 1 + 2 * X[:, 0] - 3 * X[:, 1]
MODEL = LinearRegression().fit(X, Y)


def test_the_surface_is_the_models_with_the_inputs_the_right_way_round():
    sheet = plot.plane(MODEL, X, Y).data[0]
    np.testing.assert_allclose(sheet.z, 1 + 2 * sheet.x - 3 * sheet.y[:, None])


@pytest.mark.parametrize(
    ("elevation", "azimuth", "direction"),
    [(0, 0, [1, 0, 0]), (0, -90, [0, -1, 0]), (90, 0, [0, 0, 1]), (30, 90, [0, 0.866, 0.5])],
)
def test_angles_are_matplotlibs(elevation, azimuth, direction):
    camera = plot.plane(MODEL, X, Y, elevation=elevation, azimuth=azimuth).layout.scene.camera
    sight = np.array([camera.eye[letter] - camera.center[letter] for letter in "xyz"])
    np.testing.assert_allclose(sight / np.linalg.norm(sight), direction, atol=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("library", [pd, pl])
def test_names_come_from_the_frame_or_the_model(library):
    frame = library.DataFrame({"age": X[:, 0], "dose": X[:, 1], "effect": Y})
    inputs = frame[["age", "dose"]]
    model = LinearRegression().fit(inputs, Y)
    for given in (inputs, X):
        scene = plot.plane(model, given, frame["effect"]).layout.scene
        assert [scene[f"{letter}axis"].title.text for letter in "xyz"] == list(frame.columns)
    with pytest.raises(ValueError, match="same order"):
        plot.plane(model, frame[["dose", "age"]], Y)


def test_many_rows_are_thinned_in_the_drawing_only():
    many = np.random.default_rng(1).normal(size=(200_000, 2))
    y = MODEL.predict(many)
    y[123] += 5
    figure = plot.plane(MODEL, many, y)
    assert "Showing 4,000 of 200,000 rows" in figure.layout.title.subtitle.text
    assert 123 in figure.data[1].customdata[:, 0]
    assert len(figure.to_json()) < 400_000
    y[:] = 0
    assert figure.to_frame()["residual"][123] == pytest.approx(5)
    assert figure.to_frame()["y"].abs().min() > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.ones((30, 3))}, "2 input columns"),
        ({"X": coo_array((10**6, 10**6))}, "2 input columns"),
        ({"y": Y[:5]}, "5 rows"),
        ({"y": np.where(np.arange(30) == 7, np.nan, Y)}, "row 7"),
        ({"names": "ab"}, "2 names"),
        ({"elevation": 120}, "elevation"),
        ({"azimuth": np.nan}, "azimuth"),
        ({"model": X}, "fitted model"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        plot.plane(**{"model": MODEL, "X": X, "y": Y} | change)
