"""Synthetic pictures of digits: drawn with a pen, set in type, or photographed."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import make_interp_spline

# Each digit's strokes, as x and y on a grid 10 wide and 16 high.
_STROKES = {
    0: ["5 0 1 3 0 9 2 15 6 16 9 11 9 4 5 0"],
    1: ["6 0 5 8 4 16"],
    2: ["1 3 4 0 8 2 7 8 1 15", "1 15 5 15 11 15"],
    3: ["1 1 5 0 8 3 4 7", "4 7 9 11 6 16 0 15"],
    4: ["2 0 1 5 0 9", "0 9 5 9 10 8", "8 0 8 8 7 16"],
    5: ["10 0 6 0 2 0", "2 0 1.5 4 1 7", "1 7 6 7 9 11 5 16 0 14"],
    6: ["7 0 2 5 1 12 5 16 9 12 6 9 1 12"],
    7: ["0 1 5 0 10 0", "10 0 7 8 4 16"],
    8: ["5 0 1 3 5 8 8 13 4 16 1 13 5 8 9 3 5 0"],
    9: ["9 2 5 0 1 4 4 8 9 4", "9 2 8 9 7 16"],
}


def drawn(digit, pen=3, ink="black", paper="white", size=(400, 300), at=(150, 60), height=160):
    picture = Image.new("RGBA", size, paper)
    for stroke in _STROKES[digit]:
        points = np.array(stroke.split(), float).reshape(-1, 2) * height / 16 + at
        curve = make_interp_spline(np.linspace(0, 1, len(points)), points, k=2)
        path = curve(np.linspace(0, 1, 60)).ravel().tolist()
        ImageDraw.Draw(picture).line(path, ink, pen, joint="curve")
    return picture


def typeset(digit):
    picture = Image.new("L", (120, 150), 255)
    ImageDraw.Draw(picture).text((15, 30), str(digit), 0, ImageFont.load_default(90))
    return picture


def photographed(picture, seed=0):
    """On a dark table, lit from one side, with a shadow, grain and specks."""
    rng = np.random.default_rng(seed)
    scene = np.asarray(picture.convert("RGB"), float).copy()
    height, width, _ = scene.shape
    y, x = np.mgrid[:height, :width] / np.array([height, width])[:, None, None]
    for row, column in rng.integers(0, [height, width], (8, 2)):
        scene[row : row + 2, column : column + 2] = 40
    scene[(x < 0.06 + 0.04 * y) | (x > 0.95) | (y > 0.93 - 0.03 * x) | (y < 0.04)] = 70, 50, 30
    light = (0.9 - 0.35 * x) * np.where(x + y > 1.1, 0.7, 1)
    scene = scene * light[..., None] * [1, 0.97, 0.9] + rng.normal(0, 4, scene.shape)
    return Image.fromarray(scene.clip(0, 255).astype(np.uint8))
