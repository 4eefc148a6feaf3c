"""Each row's nearest centre, found once, as for `predict`."""

from collections.abc import Callable

import numpy as np

from keenfit.compute.jit import frozen
from keenfit.compute.threads import brief_map, spans
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.measure import measure_once
from keenfit.models.cluster.points import LARGEST, Points

_WORTH_CODING = 24  # centres; with fewer, rows are measured as soon as they could be coded
_BLOCK_CELLS, _ROW_OVERHEAD = 2**19, 4  # a converted block stays in the cache
_WIDE = 1024  # columns: so many would not stay in the cache while they are measured
_CODED_CELLS = 2**24


def labels_once(
    X: np.ndarray, centres: np.ndarray, check: Callable[[Points], None], n_jobs: int | None
) -> np.ndarray:
    """Blocks of X are converted one at a time. `check` must refuse values from LARGEST up."""
    coding = len(centres) >= _WORTH_CODING or X.shape[1] >= _WIDE

    def label(span: slice) -> np.ndarray:
        check(points := Points(X[span], None, len(centres) * coding, n_jobs))
        return Assignment(points, centres).labels

    blocks = len(X) * (X.shape[1] + _ROW_OVERHEAD) // (_CODED_CELLS if coding else _BLOCK_CELLS)
    if blocks < 2:
        return label(slice(None))
    tasks = spans(len(X), -(-len(X) // blocks))
    if coding:
        return np.concatenate(brief_map(label, tasks, n_jobs))
    labels, centres = np.empty(len(X), np.int32), np.array(centres, np.float64, order="C")
    kind, peak = X.dtype if X.dtype in (np.uint8, np.float32) else np.float64, abs(centres).max()

    def measure(span: slice) -> None:
        rows = frozen(np.require(X[span], kind, ["C", "A"]))
        # A row that is near a centre needs no check.
        if not peak + measure_once(rows, centres, labels[span]) ** 0.5 < LARGEST / 2:
            labels[span] = label(span)

    brief_map(measure, tasks, n_jobs)
    return labels
