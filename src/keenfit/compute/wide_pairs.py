"""Sums of the distances among wide rows: each pair once, and from one matrix product.

The product gives |x - y|² to within about d u (|x|² + |y|²), for centred rows of d columns and unit
roundoff u. A pair so close that this would cost digits is measured from its differences.
"""

from collections.abc import Callable

import numpy as np

from keenfit.compute.jit import jit
from keenfit.compute.search.distances import float_gaps
from keenfit.compute.threads import checkpoint, ordered_map, spans

_CLOSE = 2.0**-10  # of the squared lengths
_BLOCK = 256


@jit
def _to_distances(
    products: np.ndarray, rows: np.ndarray, squares: np.ndarray, top: int, left: int
) -> None:
    """`products[i, j]`, of the centred rows `top + i` and `left + j`, becomes their distance."""
    others = squares[left:]
    for i in range(len(products)):
        line, own = products[i], squares[top + i]
        for j in range(len(line)):
            square = own + others[j] - 2 * line[j]
            line[j] = np.sqrt(square) if square > _CLOSE * (own + others[j]) else -1.0
        for j in range(len(line)):
            if line[j] < 0:
                line[j] = np.sqrt(float_gaps(False, rows, top + i, rows, left + j))


def distance_sums(
    rows: np.ndarray, codes: np.ndarray, advance: Callable[[float], None]
) -> np.ndarray:
    """Each row's summed distance to each group, for C-contiguous float64 in order of `codes`.

    Call it inside `serial_blas`. `advance` is given `len(rows)` in all.
    """
    centred, sums = rows - rows.mean(axis=0), np.zeros((len(rows), codes[-1] + 1))
    squares, blocks = np.einsum("ij,ij->i", centred, centred), list(spans(len(rows), _BLOCK))

    def by_group(gaps: np.ndarray, span: slice) -> tuple[np.ndarray, np.ndarray]:
        groups, starts = np.unique(codes[span], return_index=True)
        return groups, np.add.reduceat(gaps, starts, axis=1)

    def measure(pair: tuple[slice, slice]) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        checkpoint()
        down, across = pair
        gaps = centred[down] @ centred[across].T
        _to_distances(gaps, rows, squares, down.start, across.start)
        mirrored = [] if down == across else [(across, *by_group(gaps.T, down))]
        return [(down, *by_group(gaps, across)), *mirrored]

    pairs = ((down, across) for i, down in enumerate(blocks) for across in blocks[i:])
    for found in ordered_map(measure, pairs):
        for span, groups, part in found:
            sums[span, groups] += part
            advance(len(part) / len(blocks))
    return sums
