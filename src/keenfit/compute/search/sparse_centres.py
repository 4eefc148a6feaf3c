"""The nearest of a few dense rows, for each of many sparse ones."""

from typing import Any

import numpy as np

from keenfit.compute.search.distances import EUCLIDEAN
from keenfit.compute.search.nearest import nearest
from keenfit.compute.threads import spans

_UNDERFLOW = 1e-260
_DENSE_CELLS = 2**22


def nearest_centre(centres: np.ndarray, X: Any, n_jobs: int | None = None) -> np.ndarray:
    """The number of the dense row that is nearest, by Euclid, to each row of a SciPy matrix.

    One product settles most. In d columns it and the direct formula are each off by less than
    4 (d + 8) u (|x|² + |centre|²). The rows that this leaves in doubt are searched as dense.
    """
    X, labels = X.tocsr(), np.empty(X.shape[0], np.intp)
    with np.errstate(all="ignore"):  # a NaN leaves its row in doubt
        sizes, factors = np.einsum("ij,ij->i", centres, centres), -2 * centres.T
        peak = float(max(X.data.max(initial=0), -X.data.min(initial=0)))
        reach = sizes.max() + np.diff(X.indptr).max() * peak * peak
        slack = (X.shape[1] + 8) * 2.0**-48 * reach + _UNDERFLOW
    for span in spans(len(labels), _DENSE_CELLS // len(centres)):
        own = X if span.stop - span.start == len(labels) else X[span]
        with np.errstate(all="ignore"):
            scores = own @ factors + sizes
            places = np.arange(len(scores)), scores.argmin(axis=1)
            least, scores[places] = scores[places], np.inf
            second = scores[places[0], scores.argmin(axis=1)]
            labels[span], doubtful = places[1], np.flatnonzero(~(second - least > slack))
        for part in spans(len(doubtful), _DENSE_CELLS // X.shape[1]):
            queries = own[doubtful[part]].toarray().astype(np.float64, copy=False)
            found = nearest(centres, queries, 1, EUCLIDEAN, n_jobs)
            labels[span][doubtful[part]] = found.indices[:, 0]
    return labels
