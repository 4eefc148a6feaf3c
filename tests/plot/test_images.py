import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import coo_array

import keenfit
from keenfit import InputError, plot
from keenfit.plot.pixels import as_bytes, pictures

IMAGES = np.random.default_rng(0).integers(0, 256, (60, 16), dtype=np.uint8)
LABELS = np.arange(60) % 3


def picture(figure):
    return figure.data[0].source


@pytest.mark.parametrize(
    "form",
    [list, pd.DataFrame, pl.DataFrame, coo_array, lambda it: it.reshape(-1, 4, 4), np.float32],
)
def test_every_form_of_the_images_gives_the_same_picture(form):
    assert picture(plot.montage(form(IMAGES))) == picture(plot.montage(IMAGES))


def test_flat_rows_are_read_row_by_row_and_colour_last():
    flat = np.arange(24).reshape(1, 24)
    assert pictures(flat, np.array([0]), (4, 6))[0, 1, 2, 0] == 8
    assert pictures(flat, np.array([0]), (2, 4, 3))[0, 1, 0].tolist() == [12, 13, 14]


def test_large_images_shrink_to_their_block_means():
    image = np.random.default_rng(0).uniform(size=(1, 191, 100))
    small = pictures(image, np.array([0]), None)[0, :, :, 0]
    np.testing.assert_allclose(small[:95], image[0, :190].reshape(95, 2, 50, 2).mean(axis=(1, 3)))
    assert small[95, 0] == pytest.approx(image[0, 190, :2].mean())


def test_one_scale_serves_all_images_even_blank_ones():
    assert as_bytes(np.array([[-1.0, 0], [0, 4]])).tolist() == [[0, 51], [51, 255]]
    assert [as_bytes(np.full(1, value)).item() for value in (0.0, 255.0)] == [0, 255]


@pytest.mark.parametrize("names", [["a", "b", "c", "unused"], {0: "a", 1: "b", 2: "c"}])
def test_labels_take_their_class_names(names):
    figure = plot.montage(IMAGES, LABELS, class_names=names, limit=4)
    assert figure.data[1].text == ("a", "b", "c", "a")
    assert "Showing 4 of 60 images" in figure.layout.title.subtitle.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": IMAGES[:, :15]}, "no square"),
        ({"images": IMAGES[0], "labels": None}, r"\[image\]"),
        ({"images": []}, "at least one row"),
        ({"shape": (3, 5)}, "cannot be drawn"),
        ({"shape": (-4, -4)}, "cannot be drawn"),
        ({"shape": 16}, "cannot be drawn"),
        ({"labels": [1]}, "1 rows"),
        ({"class_names": ["a"]}, "1 names for 3 classes"),
        ({"limit": 10**6}, "at most"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        plot.montage(**{"images": IMAGES, "labels": LABELS} | change)


def test_prototypes_are_the_class_means():
    means = np.array([IMAGES[label::3].mean(axis=0) for label in range(3)])
    figure = plot.prototypes(keenfit.NearestCentroid().fit(IMAGES, LABELS))
    assert picture(figure) == picture(plot.montage(means, range(3)))
    np.testing.assert_allclose(figure.to_frame()["pixels"].to_numpy(), means)


def test_mistakes_stand_beside_their_nearest_training_images():
    train, test = IMAGES[:40], IMAGES[40:]
    model = keenfit.KNeighborsClassifier(1).fit(train, LABELS[:40])
    nearest = ((test[:, None] - train.astype(float)) ** 2).sum(axis=2).argsort(axis=1)
    wrong = np.flatnonzero(LABELS[nearest[:, 0]] != LABELS[40:])
    figure = plot.mistakes(model, test, LABELS[40:], limit=2)
    assert figure.to_frame()["row"].to_list() == wrong.tolist()
    expected = [
        start
        for row in wrong[:2]
        for start in [f"row {row}", *(f"training row {near}" for near in nearest[row, :3])]
    ]
    assert [text.split(":")[0] for text in figure.data[2].hovertext] == expected


def test_a_centroids_mistake_stands_beside_both_prototypes():
    model = keenfit.NearestCentroid().fit([[0, 0, 9, 9], [9, 0, 9, 0]], ["flat", "tall"])
    figure = plot.mistakes(model, [[9, 0, 8, 0], [0, 0, 8, 8]], ["flat", "new"])
    assert figure.data[1].text == (
        *("is flat<br>not tall", "tall<br>chosen", "flat<br>true"),
        *("is new<br>not flat", "flat<br>chosen", "new<br>unseen"),
    )


def test_no_mistakes_is_a_figure_too():
    model = keenfit.KNeighborsClassifier(1).fit(IMAGES, LABELS)
    figure = plot.mistakes(model, IMAGES, LABELS)
    assert figure.layout.title.text == "Mistakes: 0 of 60"
    assert figure.to_frame().shape == (0, 3)
