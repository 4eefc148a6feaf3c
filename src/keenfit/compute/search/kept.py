"""Where a scan puts the rows that it measures: among the k best, or in a list of close pairs.

Either way, `distances[query, 0]` is the greatest distance that is still of interest.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from keenfit.compute.search.best import Best, offer


class Pairs(NamedTuple):
    """Room for the pairs within a bound. Those that do not fit are still counted."""

    distances: np.ndarray  # (queries, 1): the bounds
    seen: np.ndarray  # (1,)
    queries: np.ndarray
    rows: np.ndarray
    gaps: np.ndarray


Kept = Best | Pairs


def no_pairs(bounds: np.ndarray, room: int) -> Pairs:
    queries, rows = np.empty((2, room), np.intp)
    return Pairs(bounds.reshape(-1, 1), np.zeros(1, np.intp), queries, rows, np.empty(room))


def _append(pairs: Pairs, query: int, distance: float, index: int) -> bool:
    close, place = distance <= pairs.distances[query, 0], pairs.seen[0]
    if close and place < len(pairs.gaps):
        pairs.queries[place], pairs.rows[place], pairs.gaps[place] = query, index, distance
    pairs.seen[0] += close
    return close


def keep(kept: Kept, query: int, distance: float, index: int) -> bool:
    """Keep this row if it is near enough, and say so. Kernels pick the body by `kept`'s type."""
    raise NotImplementedError


@overload(keep, jit_options={"forceinline": True, "_nrt": False}, strict=False)
def _choose_keep(kept: Any, query: Any, distance: Any, index: Any) -> Any:
    return offer.py_func if kept.instance_class is Best else _append  # type: ignore[attr-defined]
