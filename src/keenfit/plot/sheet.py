"""Captioned images, laid out as one picture."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from plotly.utils import image_array_to_data_uri

from keenfit.compute.parameters import check_whole
from keenfit.errors import InputError
from keenfit.plot.figure import Figure, compose
from keenfit.plot.pixels import as_bytes
from keenfit.plot.style import INK
from keenfit.plot.text import literal

_MOST_IMAGES = 1000
_MARGINS = 40  # screen pixels beside a sheet, the page's own included
# In screen pixels: a sheet on a phone and at most, a cell at most, a letter, a caption's line.
_NARROW, _WIDE, _WIDEST_CELL, _LETTER, _LINE = 340, 520, 104, 5.5, 13


class Caption(NamedTuple):
    """The lines under an image, and what it says on hover. All are plain text."""

    lines: Sequence[str]
    details: Sequence[str]
    colour: str = INK


def check_limit(limit: Any) -> int:
    if check_whole("limit", limit, 1) > _MOST_IMAGES:
        raise InputError(f"limit must be at most {_MOST_IMAGES}. Draw the rest in a second figure.")
    return int(limit)


def sheet(
    images: np.ndarray,
    captions: Sequence[Caption],
    numbers: Mapping[str, Any],
    title: str,
    notes: Sequence[str] = (),
    *,
    columns: int | None = None,
    group: int = 1,
) -> Figure:
    """Images in rows. Each `group` of them stays together, with a wider gap after it."""
    columns = min(len(images), columns or _columns(captions, group))
    cell = min(_WIDEST_CELL, _WIDE / columns)
    narrow_cell = min(cell, _NARROW / columns)
    # Tiny images are enlarged, so that the gaps can be whole pixels and still be slim.
    zoom = -(-24 // max(images.shape[1:3]))
    tiles = as_bytes(images).repeat(zoom, axis=1).repeat(zoom, axis=2)
    height, width = tiles.shape[1:3]
    across = round(1.1 * max(width, height / 2))
    lines = max(len(caption.lines) for caption in captions)
    down = height + round((_LINE * lines + 7) * across / narrow_cell)

    row, column = np.divmod(np.arange(len(tiles)), columns)
    tops, lefts = row * down, column * across + (column // group) * (across // 3) * (group > 1)
    canvas = np.full((tops.max() + down, lefts.max() + across, tiles.shape[3]), 255, np.uint8)
    lefts += (across - width) // 2
    for tile, top, left in zip(tiles, tops, lefts, strict=True):
        canvas[top : top + height, left : left + width] = tile
    picture = canvas[..., 0] if canvas.shape[2] == 1 else canvas

    letters = max(3, int(narrow_cell / _LETTER))
    centres = lefts + (width - 1) / 2
    words = {
        "x": centres,
        "y": tops + height - 0.5 + 3 * across / cell,
        "mode": "text",
        "text": ["<br>".join(literal(line, letters) for line in each.lines) for each in captions],
        "textposition": "bottom center",
        "textfont": {"size": 11, "color": [caption.colour for caption in captions]},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    targets = {
        "x": centres,
        "y": tops + height / 2,
        "mode": "markers",
        "marker": {"size": 0.8 * narrow_cell, "opacity": 0},
        "hovertext": ["<br>".join(literal(line, 60) for line in each.details) for each in captions],
        "hoverinfo": "text",
    }
    source = image_array_to_data_uri(picture, backend="pypng")
    image = {"type": "image", "source": source, "hoverinfo": "skip"}
    hidden = {"visible": False, "constrain": "domain"}
    tall = round(len(canvas) * cell / across)
    figure = compose(
        [image, words, targets],
        numbers,
        title,
        notes,
        height=tall + 10,
        margin={"r": 10},
        dragmode=False,  # a finger on the sheet scrolls the page
        xaxis=hidden | {"range": [-0.5, canvas.shape[1] - 0.5], "constraintoward": "left"},
        yaxis=hidden | {"range": [len(canvas) - 0.5, -0.5], "constraintoward": "top"},
    )
    height, shape = figure.layout.height, len(canvas) / canvas.shape[1]
    fluid = f"calc({height - tall}px + min({tall}px, {shape:.4f} * (100vw - {_MARGINS}px)))"
    figure._fluid_height = height, fluid
    return figure


def _columns(captions: Sequence[Caption], group: int) -> int:
    """As many as leave room for the captions on a phone."""
    longest = max((len(line) for caption in captions for line in caption.lines), default=1)
    fitting = int(np.clip(_NARROW // (_LETTER * max(longest, 1)), 4, 10 if group == 1 else 8))
    if group == 1 and len(captions) <= 20:
        fitting = min(fitting, 5)
    return max(1, fitting // group) * group
