"""Bilinear resampling of images along affine maps and smooth random fields."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.threads import serial_blas
from keenfit.compute.vector import LANES, greater, lesser, load, splat, store
from keenfit.prepare.images.canvas import Canvas

_KEPT_VARIANCE = 0.998
# Twelve random bits choose a quantile, which is several times faster than a normal generator.
_NORMAL = ndtri((np.arange(4096) + 0.5) / 4096)


class Field(NamedTuple):
    """A random displacement: `down.T @ Z @ across`, where Z is standard normal."""

    down: np.ndarray  # (modes, height)
    across: np.ndarray  # (modes, width rounded up to whole vectors)
    blocks: np.ndarray  # (fields, 4): the spans of rows and columns of Z that are not zero


def smooth_field(canvas: Canvas, parts: list[tuple[float, float]]) -> Field:
    """The sum of fields, each with a standard deviation and the sigma that its noise is blurred by.

    Blurred white noise has the covariance exp(-d² / 4 sigma²) along each axis. A few eigenvectors
    of that hold nearly all its variance, so an image needs a few dozen random numbers.
    """
    height, width, _ = canvas.shape
    downs, acrosses = [np.empty((0, height))], [np.empty((0, width))]
    for deviation, sigma in parts:
        downs.append(deviation * _modes(height, sigma))
        acrosses.append(_modes(width, sigma))
    rows, columns = (np.cumsum([len(each) for each in modes]) for modes in (downs, acrosses))
    blocks = np.column_stack([rows[:-1], rows[1:], columns[:-1], columns[1:]])
    across = np.pad(np.vstack(acrosses), [(0, 0), (0, -width % LANES)])
    return Field(np.vstack(downs), across, blocks)


@lru_cache(16)
def _modes(length: int, sigma: float) -> np.ndarray:
    gaps = np.subtract.outer(np.arange(length), np.arange(length))
    with serial_blas():
        variances, vectors = np.linalg.eigh(np.exp(-((gaps / (2 * sigma)) ** 2)))
    count = 1 + np.searchsorted(np.cumsum(variances[::-1]), _KEPT_VARIANCE * length)
    return frozen((vectors[:, -count:] * np.sqrt(variances[-count:])).T)


def random_bits(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    words = rng.integers(2**64, size=-(-rows * columns // 4), dtype=np.uint64)
    return words.view(np.uint16)[: rows * columns].reshape(rows, columns)


def warp(
    images: np.ndarray,
    canvas: Canvas,
    maps: np.ndarray,
    out: np.ndarray,
    field: Field,
    rng: np.random.Generator | None = None,
) -> None:
    """Fill `out`, whose flat rows are like those of `images`. Only a field with modes needs `rng`.

    `maps` (n, 2, 3) take a pixel's (x, y, 1), from the centre, to the place that it is read from.
    """
    draws = 2 * sum((b - a) * (d - c) for a, b, c, d in field.blocks.tolist())
    bits = random_bits(rng, len(images), draws) if rng else np.empty((len(images), 0), np.uint16)
    ground = np.array(canvas.ground, np.float64)
    _warp(for_kernel(images), *canvas.shape[:2], ground, not canvas.plain, maps, *field, bits, out)


def for_kernel(images: np.ndarray) -> np.ndarray:
    kind = images.dtype if images.dtype in (np.uint8, np.float32) else np.float64
    return frozen(np.require(images, kind, ["C", "A"]))


@jit
def _warp(
    images: np.ndarray,
    height: int,
    width: int,
    ground: np.ndarray,
    repeat_edge: bool,
    maps: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    blocks: np.ndarray,
    bits: np.ndarray,
    out: np.ndarray,
) -> None:
    channels, padded = len(ground), across.shape[1]
    # One channel, in a frame of background: a pixel wide before it, and two after.
    pitch = width + 3
    plane = np.empty((height + 3) * pitch)
    columns = np.empty(padded)
    for x in range(padded):
        columns[x] = x - (width - 1) / 2
    waves = np.empty((2, len(down), padded))
    corners, fractions = np.empty(height * padded, np.int32), np.empty((2, height * padded))
    for i in range(len(images)):
        _draw_waves(bits[i], across, blocks, waves)
        _locate(maps[i], columns, down, waves, width, repeat_edge, corners, fractions)
        for channel in range(channels):
            if i == 0 or channels > 1:
                for at in range(len(plane)):
                    plane[at] = ground[channel]
            _frame(images[i], channel, channels, height, width, plane)
            _sample(plane, corners, fractions, channel, channels, height, width, out[i])


@jit_leaf
def _draw_waves(
    bits: np.ndarray, across: np.ndarray, blocks: np.ndarray, waves: np.ndarray
) -> None:
    """waves[axis] = Z @ across, with a new Z for each axis."""
    padded, used = across.shape[1], 0
    for axis in range(2):
        for block in range(len(blocks)):
            first, count = blocks[block, 2], blocks[block, 3] - blocks[block, 2]
            for mode in range(blocks[block, 0], blocks[block, 1]):
                for x in range(0, padded, LANES):
                    wave = splat(0.0)
                    for k in range(count):
                        z = _NORMAL[bits[np.uint64(used + k)] >> 4]
                        wave += splat(z) * load(across, (first + k) * padded + x)
                    store(waves, (axis * waves.shape[1] + mode) * padded + x, wave)
                used += count


@jit_leaf
def _locate(
    affine: np.ndarray,
    columns: np.ndarray,
    down: np.ndarray,
    waves: np.ndarray,
    width: int,
    repeat_edge: bool,
    corners: np.ndarray,
    fractions: np.ndarray,
) -> None:
    """For each pixel's source: the framed pixel above and left of it, and the way on from that."""
    (modes, height), padded = down.shape, len(columns)
    least = 1.0 if repeat_edge else 0.0
    for y in range(height):
        row = y - (height - 1) / 2
        x_start = splat(affine[0, 1] * row + affine[0, 2] + (width + 1) / 2)
        y_start = splat(affine[1, 1] * row + affine[1, 2] + (height + 1) / 2)
        for x in range(0, padded, LANES):
            xs = x_start + splat(affine[0, 0]) * load(columns, x)
            ys = y_start + splat(affine[1, 0]) * load(columns, x)
            for mode in range(modes):
                xs += splat(down[mode, y]) * load(waves, mode * padded + x)
                ys += splat(down[mode, y]) * load(waves, (modes + mode) * padded + x)
            xs = lesser(splat(width + 1 - least), greater(splat(least), xs))
            ys = lesser(splat(height + 1 - least), greater(splat(least), ys))
            at = y * padded + x
            store(corners, at, xs)  # storing as integers rounds down
            left = load(corners, at)
            store(corners, at, ys)
            top = load(corners, at)
            store(corners, at, top * splat(width + 3.0) + left)
            store(fractions, at, xs - left)
            store(fractions, len(corners) + at, ys - top)


@jit_leaf
def _frame(
    image: np.ndarray, channel: int, channels: int, height: int, width: int, plane: np.ndarray
) -> None:
    for y in range(height):
        source, target = y * width, (y + 1) * (width + 3) + 1
        if channels == 1 and width >= LANES:
            for x in range(0, width, LANES):
                at = min(x, width - LANES)
                store(plane, target + at, load(image, source + at))
        else:
            for x in range(width):
                plane[target + x] = image[(source + x) * channels + channel]


@jit_leaf
def _sample(
    plane: np.ndarray,
    corners: np.ndarray,
    fractions: np.ndarray,
    channel: int,
    channels: int,
    height: int,
    width: int,
    out: np.ndarray,
) -> None:
    # Unsigned indices spare the test for a negative one.
    one, pitch, padded = np.uint64(1), np.uint64(width + 3), len(corners) // height
    for y in range(height):
        for x in range(width):
            at = np.uint64(y * padded + x)
            top = np.uint64(corners[at])
            bottom, right = top + pitch, fractions[0, at]
            upper = plane[top] + right * (plane[top + one] - plane[top])
            lower = plane[bottom] + right * (plane[bottom + one] - plane[bottom])
            value = upper + fractions[1, at] * (lower - upper)
            out[np.uint64((y * width + x) * channels + channel)] = value


@jit
def add_noise(out: np.ndarray, bits: np.ndarray, deviation: float, low: float, high: float) -> None:
    """Add normal noise to `out` (n, values), from as many `bits`, and keep it in range."""
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = min(max(out[i, j] + deviation * _NORMAL[bits[i, j] >> 4], low), high)
