import numpy as np
import pytest
from drawing import drawn, photographed
from numpy.testing import assert_allclose
from PIL import Image
from scipy.ndimage import center_of_mass
from sklearn.datasets import load_digits

from keenfit import InputError
from keenfit.prepare.images.look import Look


def colours(picture):
    return np.asarray(picture.convert("RGB"), np.float32) / 255


# Synthetic training images: bold white digits, about 20 pixels high in 28.
FRAMED = {"size": (224, 224), "at": (62, 42), "height": 140}
TRAINING = np.array(
    [drawn(digit, 20, "white", "black", **FRAMED).convert("L").reduce(8) for digit in range(10)]
)
LOOK = Look.of(TRAINING)

STYLES = {
    "hairline": lambda digit: drawn(digit, 1),
    "marker": lambda digit: drawn(digit, 22),
    "pencil": lambda digit: drawn(digit, 2, "#c0c0c0"),
    "red on green": lambda digit: drawn(digit, 8, "red", "lime"),
    "corner": lambda digit: drawn(digit, 3, size=(600, 600), at=(20, 500), height=70),
    "cropped": lambda digit: drawn(digit, 14, size=(112, 164), at=(2, 2)),
    "photograph": lambda digit: photographed(drawn(digit, 3, "navy"), digit),
    "blackboard": lambda digit: photographed(drawn(digit, 6, "white", "#203020"), digit),
}


@pytest.mark.parametrize("style", STYLES)
def test_any_style_comes_out_nearest_its_own_training_image(style):
    rows = np.array([LOOK.imitate(colours(STYLES[style](digit))) for digit in range(10)])
    training = TRAINING.reshape(10, -1)
    assert np.corrcoef(rows, training)[:10, 10:].argmax(axis=1).tolist() == list(range(10))
    assert rows.sum() == pytest.approx(training.sum(), rel=0.15)


def test_polarity_range_and_centring_are_those_of_training():
    look = Look.of(1 - np.roll(TRAINING, 2, axis=2) / 127.5)  # dark on light, and off centre
    image = look.imitate(colours(drawn(8))).reshape(28, 28)
    assert_allclose([image[0, 0], image.min()], [1, -1], atol=0.02)
    assert_allclose(center_of_mass(1 - image), center_of_mass(TRAINING[8]) + np.r_[0, 2], atol=0.7)


def test_a_wide_slanted_digit_is_made_as_tall_and_upright_as_those_of_digits():
    shear = (0.5, 0.6, -20, 0, 1, 0)
    leaning = drawn(0, 8).transform((600, 300), Image.Transform.AFFINE, shear, fillcolor="white")
    image = Look.of(load_digits().data).imitate(colours(leaning)).reshape(8, 8)
    assert image.max(axis=1).min() > 8
    assert abs(center_of_mass(image[:4])[1] - center_of_mass(image[4:])[1]) < 0.7


def test_a_stroke_that_skips_is_kept_whole():
    picture = drawn(0)
    whole = LOOK.imitate(colours(picture))
    picture.paste("white", (0, 130, 400, 138))
    assert np.corrcoef(LOOK.imitate(colours(picture)), whole)[0, 1] > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_photograph_of_blank_paper_is_refused(seed):
    with pytest.raises(InputError, match="blank"):
        LOOK.imitate(colours(photographed(Image.new("RGB", (400, 300), "white"), seed)))


def test_for_colour_scenes_the_middle_is_shrunk():
    rng = np.random.default_rng(0)
    look, picture = Look.of(rng.integers(0, 256, (50, 4, 4, 3))), rng.random((8, 12, 3))
    expected = 255 * picture[:, 2:10].reshape(4, 2, 4, 2, 3).mean(axis=(1, 3))
    assert_allclose(look.imitate(picture), expected.ravel())
