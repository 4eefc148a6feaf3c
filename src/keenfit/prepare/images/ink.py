"""Telling what was drawn from the paper, the light and the dirt."""

import numpy as np
lazy from scipy import ndimage

from keenfit.errors import InputError
from keenfit.prepare.images.canvas import border_of

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_FAINTEST = 0.08  # of the paper's brightness
_MARKED = 0.3  # of the strongest ink


def find_ink(colours: np.ndarray, strokes: bool) -> np.ndarray:
    """The ink of an RGB picture, from 0 to 1, cropped. Without `strokes` it is a solid object."""
    grey = colours @ _LUMA
    border = border_of(grey[None, ..., None])
    paper = np.median(grey if strokes else border)
    is_even = min(np.mean(abs(part - paper) < 0.01) for part in (grey, border)) > 0.4
    ink = abs(grey - paper) if is_even or not strokes else _against_local_paper(grey)
    if ink.max() < _FAINTEST:
        raise InputError("it is blank, or too faint to read")
    marked = ink > max((_MARKED if strokes else 0.1) * ink.max(), _FAINTEST / 2)
    subject = _subject(marked)
    # The soft edge of a stroke belongs to it.
    ink = np.where(ndimage.binary_dilation(subject), ink / np.quantile(ink[subject], 0.9), 0)
    return np.minimum(ink, 1)[box_of(subject)]


def box_of(marked: np.ndarray) -> tuple[slice, slice]:
    return ndimage.find_objects(marked.view(np.uint8))[0]


def _against_local_paper(grey: np.ndarray) -> np.ndarray:
    """How much darker, or lighter, each pixel is than the paper round it, as a share of that."""
    smooth = ndimage.gaussian_filter(grey, max(grey.shape) / 500)
    if not _is_dark_on_light(smooth):
        smooth = 1 - smooth
    # A closing wipes out what is narrower than its window, and keeps shadows and the table.
    reach = max(2, max(grey.shape) // 8)
    closed = ndimage.grey_closing(np.pad(smooth, 2 * reach, "edge"), 2 * reach + 1)
    paper = closed[2 * reach : -2 * reach, 2 * reach : -2 * reach]
    ink = (paper - smooth) / np.maximum(paper, 0.5 * paper.max() + 1e-6)
    grain = np.median(ink)  # the closing follows the top of the paper's grain
    return np.where(ink > 2.5 * grain, ink - grain, 0)


def _is_dark_on_light(grey: np.ndarray) -> bool:
    """Whether what stands out from its surroundings, mainly near the middle, is darker."""
    step = -(-max(grey.shape) // 48)
    paper = ndimage.median_filter(grey[::step, ::step], 15, mode="nearest")
    height, width = grey.shape
    paper = paper[np.arange(height) // step][:, np.arange(width) // step]
    nearness = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1])
    return bool((nearness**2 * (grey - paper) ** 3).sum() <= 0)


def _subject(marked: np.ndarray) -> np.ndarray:
    """The largest mark and those near it, without specks or what reaches in from the edge."""
    labels, count = ndimage.label(marked, np.ones((3, 3)))
    areas = np.bincount(labels.ravel())[1:].astype(float)
    inner = ~np.isin(np.arange(1, count + 1), border_of(labels[None, ..., None]))
    if areas[inner].max(initial=0) > 0.1 * areas.max():
        areas *= inner
    subject = labels == 1 + areas.argmax()
    size = max(side.stop - side.start for side in box_of(subject))
    if size < max(3, max(marked.shape) / 40):
        raise InputError("it is blank but for specks")
    # A pen that skipped or was lifted leaves pieces, each near the one before.
    pieces = np.r_[False, areas >= 0.02 * areas.max()][labels]
    groups, _ = ndimage.label(ndimage.maximum_filter(pieces, size // 3 + 1))
    return pieces & (groups == groups[subject][0])
