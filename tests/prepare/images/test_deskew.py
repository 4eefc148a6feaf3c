import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from sklearn.pipeline import make_pipeline

import keenfit
from keenfit.augment import Deskew

Y, X = np.mgrid[:24, :30] - np.array([11.5, 14.5])[:, None, None]


def stroke(slant=0.0, x=0.0, y=0.0):
    return np.exp(-((X - x - slant * (Y - y)) ** 2) / 8 - (Y - y) ** 2 / 20)


STROKES = np.array([stroke(0.5), stroke(-0.8, 2, -1.5), stroke(0.1, -3.3, 1)])


@pytest.mark.parametrize(("ground", "ink"), [(0, 1), (255, -255), (-1, 2)])
def test_slanted_strokes_come_out_upright_and_centred(ground, ink):
    straightened = Deskew().fit_transform(ground + ink * STROKES)
    assert_allclose(
        (straightened - ground) / ink, [stroke()] * 3, atol=0.07
    )  # interpolation flattens


def test_bytes_stay_bytes_and_colours_move_together():
    coloured = np.rint(STROKES[..., None] * [250, 0, 100]).astype(np.uint8)
    result = Deskew(shape=(24, 30, 3)).fit_transform(coloured.reshape(3, -1))
    assert result.dtype == np.uint8
    assert_allclose(result[1], (stroke()[..., None] * [250, 0, 100]).ravel(), atol=0.07 * 250)


def test_a_blank_image_and_a_level_line_are_left_as_they_are():
    images = np.zeros((2, 9, 9))
    images[1, 4, 2:7] = 0.3
    assert_allclose(Deskew().fit_transform(images), images, atol=1e-12)


def test_resizing_brings_every_size_to_the_usual_one():
    blobs = np.array([np.exp(-(X**2) / a - Y**2 / b) for a, b in [(14, 30), (20, 20), (30, 14)]])
    assert_allclose(Deskew(resize=1).fit_transform(blobs), [blobs[1]] * 3, atol=0.04)


def test_blur_is_gaussian():
    sharp, blurred = (Deskew(blur=blur).fit_transform(STROKES) for blur in (0, 0.8))
    assert_allclose(blurred[1], gaussian_filter(sharp[1], 0.8, mode="nearest"), atol=1e-6)


def test_frames_keep_their_names_and_other_shapes_are_refused():
    frame = pd.DataFrame(STROKES.reshape(3, -1)).add_prefix("p")
    deskew = Deskew(shape=(24, 30)).set_output(transform="pandas").fit(frame)
    assert_array_equal(deskew.transform(frame).columns, frame.columns)
    with pytest.raises(keenfit.InputError, match=r"fitted on \(24, 30\)"):
        deskew.transform(STROKES.transpose(0, 2, 1))


@pytest.mark.slow
def test_deskewing_helps_nearest_neighbours_on_mnist(public_data):
    images, labels, *_ = keenfit.load_dataset(public_data / "mnist", split="train")
    knn = keenfit.KNeighborsClassifier(3)
    plain, straight = (
        1 - model.fit(images[:5000], labels[:5000]).score(images[-2000:], labels[-2000:])
        for model in (knn, make_pipeline(Deskew(), knn))
    )
    assert straight < 0.75 * plain
