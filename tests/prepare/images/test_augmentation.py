import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from keenfit import InputError
from keenfit.augment import Compose, Elastic, Flip, Noise, Rotate, Scale, Shear, Shift
from keenfit.prepare.images.augmentation import Augmenter
from keenfit.prepare.images.canvas import Canvas
from keenfit.prepare.images.names import as_augmentation
from keenfit.prepare.images.warp import smooth_field, warp

EVERYTHING = as_augmentation("shift,rotate,scale,shear,flip,elastic,noise")


def sources(augmentation, count=2000, side=29):
    """Where each pixel came from, as (x, y) from the centre: ramps interpolate exactly."""
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    ramps = np.broadcast_to(np.dstack([x, y]), (count, side, side, 2))
    return augmentation.apply(ramps, seed=0), ramps


@pytest.mark.parametrize("shape", [(28, 28, 1), (5, 19, 3), (9, 3, 1), (1, 1, 1)])
@pytest.mark.parametrize("plain", [True, False])
def test_resampling_is_scipys(shape, plain):
    rng = np.random.default_rng(0)
    images, maps = rng.random((6, *shape)), np.eye(2, 3) + rng.normal(0, [0.4, 0.4, 3], (6, 2, 3))
    canvas, out = Canvas(shape, 0, 1, (0.2, 0.5, 0.9)[: shape[2]], plain), np.empty_like(images)
    warp(images.reshape(6, -1), canvas, maps, out.reshape(6, -1), smooth_field(canvas, []))
    centre, mode = (np.array(shape[:2]) - 1) / 2, "grid-constant" if plain else "nearest"
    for i, channel in np.ndindex(6, shape[2]):
        matrix = maps[i, ::-1, 1::-1]
        offset = centre - matrix @ centre + maps[i, ::-1, 2]
        expected = ndimage.affine_transform(
            images[i, ..., channel], matrix, offset, order=1, mode=mode, cval=canvas.ground[channel]
        )
        assert_allclose(out[i, ..., channel], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("step", "measure", "least", "most"),
    [
        (Shift(2), lambda at: at[:, 14, 14, 0], -2, 2),
        (Shift(), lambda at: at[:, 14, 14, 1], -1.45, 1.45),
        (Rotate(20), lambda at: np.degrees(np.arctan2(*at[:, 14, 19].T[::-1])), -20, 20),
        (Rotate(90), lambda at: np.hypot(*at[:, 17, 18].T), 5, 5),
        (Scale(0.2), lambda at: 5 / at[:, 19, 14, 1], 0.8, 1.2),
        (Shear(30), lambda at: np.degrees(np.arctan2(*at[:, 19, 14].T)), -30, 30),
    ],
)
def test_a_step_spreads_evenly_over_its_range(step, measure, least, most):
    quartiles = np.quantile(measure(sources(step)[0]), np.linspace(0, 1, 5))
    assert_allclose(quartiles, np.linspace(least, most, 5), atol=0.03 * (most - least) + 1e-9)


def test_steps_are_made_in_order_and_resampled_once():
    shifted = sources(Shift(2), 20)[0][:, 14, 14]
    assert_allclose(sources(Shift(2) + Flip(1), 20)[0][:, 14, 14], shifted)
    image = np.random.default_rng(0).random((1, 9, 9))
    assert_array_equal((Flip(1) + Flip(1)).apply(image), image)
    assert_array_equal(Flip(1, vertical=True).apply(image), image[:, ::-1])


def test_the_elastic_field_has_the_statistics_of_blurred_noise():
    moved, ramps = sources(Elastic(34, 4), 4000)
    noise = np.random.default_rng(0).uniform(-1, 1, (4000, 49, 49))
    simard = 34 * ndimage.gaussian_filter(noise, 4, axes=(1, 2))[:, 10:-10, 10:-10]
    points = np.s_[:, [14, 14, 14, 18, 8, 22], [14, 15, 20, 14, 8, 21]]
    x, y = np.moveaxis((moved - ramps)[points], 2, 0)
    for field in (x, y):
        assert_allclose(np.cov(field.T), np.cov(simard[points].T), atol=0.2)
        stretch = field[:, 1] - field[:, 0]
        assert stretch.std() == pytest.approx(np.diff(simard[:, 14, 14:16]).std(), rel=0.06)
    assert abs(np.corrcoef(x[:, 0], y[:, 0])[0, 1]) < 0.05


def test_two_elastic_steps_add_their_variances():
    one, other = Elastic(10, 2), Elastic(30, 6)
    a, b, both = (sources(each)[0][:, 14, 14].var() for each in (one, other, one + other))
    assert both == pytest.approx(a + b, rel=0.1)


def test_noise_is_normal_and_in_proportion_to_the_range():
    images = np.full((500, 100), 3.0)
    images[0, :2] = -7, 13
    noise = Noise(0.05).apply(images, seed=0)[1:] - 3
    assert_allclose([noise.mean(), noise.std(), np.mean(noise**4) / 3], [0, 1, 1], atol=0.04)


@pytest.mark.parametrize("ground", [0, 255])
def test_the_background_fills_what_comes_into_view(ground):
    images = np.full((200, 8, 8), ground, np.uint8)
    images[:, :, 4] = 100  # a stroke from edge to edge, which must not be drawn out
    ink = abs(Shift(2).apply(images, seed=0) - float(ground)).sum(axis=(1, 2)) / abs(100 - ground)
    assert ink.max() < 8.1 and ink.min() < 6.2


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float32, ">f8"])
def test_every_type_is_kept_and_gives_the_same_images(dtype):
    images = np.random.default_rng(0).integers(0, 200, (30, 6, 6, 3))
    given = np.asfortranarray(images, dtype)
    result = EVERYTHING.apply(given, seed=1)
    assert result.dtype == given.dtype
    flat = EVERYTHING.apply(images.reshape(30, -1).astype(float), seed=1)
    assert_allclose(result.reshape(30, -1), flat, atol=0.501)
    assert_array_equal(given, images)


def test_draws_are_fresh_and_the_same_on_any_thread_count():
    images = np.random.default_rng(0).integers(0, 256, (50, 784), np.uint8)
    augmenter, rows = Augmenter(EVERYTHING, images), np.arange(4000) % 50
    rng = np.random.default_rng(5)
    first, second = augmenter.draw(rows, rng, n_jobs=1), augmenter.draw(rows, rng)
    assert_array_equal(augmenter.draw(rows, np.random.default_rng(5), n_jobs=3), first)
    assert first.dtype == np.float32
    assert len({row.tobytes() for row in (*first, *second)}) == 8000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Shift(-1), "from 0 to"),
        (lambda: Rotate(float("nan")), "from 0 to 360"),
        (lambda: Scale(10), "0.1 is 10%"),
        (lambda: Shift() + 3, "made of steps"),
        (lambda: as_augmentation("rotate=ten"), "with a number"),
        (lambda: as_augmentation("flip=1:1"), "with a number"),
        (lambda: Shift().apply(np.ones((2, 10))), "no square"),
        (lambda: Shift().apply(np.ones((2, 3, 8, 8))), "up to 4 channels"),
        (lambda: Shift().apply(np.ones(64)), r"pass \[image\]"),
        (lambda: Shift().apply([[1, 2, np.nan, 4]]), "NaN"),
        (lambda: Shift().apply([[1, 2, 3, 4]], seed=-1), "A seed or random_state must"),
        (lambda: Compose([Shift()], (3, 3)).apply(np.ones((2, 10))), "cannot have the shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
