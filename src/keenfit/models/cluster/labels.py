"""Each row's nearest centre, found once, as for `predict`."""

from collections.abc import Callable

import numpy as np

from keenfit.compute.threads import ordered_map, spans
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.points import Points

_WORTH_CODING = 24  # centres; with fewer, rows are measured as soon as they could be coded
_BLOCK_CELLS, _ROW_OVERHEAD = 2**19, 4  # a block stays in the cache from its check to its labels
_WIDE = 1024  # columns: so many would not stay in the cache while they are measured
_CODED_CELLS = 2**24


def labels_once(
    X: np.ndarray, centres: np.ndarray, check: Callable[[Points], None], n_jobs: int | None
) -> np.ndarray:
    """Blocks of X are converted and checked one at a time."""
    coding = len(centres) >= _WORTH_CODING or X.shape[1] >= _WIDE

    def label(span: slice) -> np.ndarray:
        check(points := Points(X[span], None, len(centres) * coding, n_jobs))
        return Assignment(points, centres).labels

    blocks = len(X) * (X.shape[1] + _ROW_OVERHEAD) // (_CODED_CELLS if coding else _BLOCK_CELLS)
    if blocks < 2:
        return label(slice(None))
    return np.concatenate(list(ordered_map(label, spans(len(X), -(-len(X) // blocks)), n_jobs)))
