"""What the figures of rows on a plane share: two main axes, and a mark for each group."""

import numpy as np
lazy from sklearn.utils.extmath import randomized_svd

from keenfit.compute.threads import serial_blas, spans
from keenfit.evaluate.inputs import as_numbers
from keenfit.plot.figure import Trace
from keenfit.plot.fits import points
from keenfit.plot.sample import thin
from keenfit.plot.style import colour, dots, symbol
from keenfit.plot.text import literal

_SAMPLE = 2000
PRINCIPAL_TITLES = ["first principal component", "second principal component"]


def principal_places(rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's place along the two main axes of a sample, and their share of its variance."""
    sample = as_numbers(rows[thin(rows[:, 0], most=_SAMPLE)], "X")
    mean = sample.mean(axis=0)
    with serial_blas():
        _, lengths, axes = randomized_svd(sample - mean, 2, random_state=0)
        blocks = spans(len(rows), 2**18 // rows.shape[1])
        places = np.vstack([(as_numbers(rows[span], "X") - mean) @ axes.T for span in blocks])
    return places.T, (lengths**2).sum() / (((sample - mean) ** 2).sum() or 1.0)


def group_points(
    places: tuple[np.ndarray, np.ndarray],
    titles: list[str],
    groups: np.ndarray,
    shown: np.ndarray,
    names: list[str],
    opacity: float,
) -> list[Trace]:
    """The `shown` rows, with a colour and a symbol for each named group, or else as one group."""
    traces = []
    for group in range(len(names) or 1):
        marker = dots(len(shown), colour(group)) | {"symbol": symbol(group), "opacity": opacity}
        trace = points(*places, shown[groups[shown] == group], *titles) | {"marker": marker}
        traces.append(trace | {"name": literal(names[group], 20)} if names else trace)
    return traces
