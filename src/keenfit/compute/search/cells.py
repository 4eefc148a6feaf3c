"""An order in which each query meets its near rows first, so that its limit falls early.

Some queries serve as pivots, and every row and query joins the cell of the nearest. Any order gives
the same answer.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.search.codes import Packed, one_panel, scores_against
from keenfit.compute.threads import ordered_map, spans

_MOST_CELLS, _QUERIES_A_CELL = 64, 280
_BLOCK_ROWS = 2**12


class Cells(NamedTuple):
    pivots: Packed
    ranks: np.ndarray  # [a, b]: the place of b among the cells, nearest to a first


class Sorted(NamedTuple):
    order: np.ndarray  # numbers, cell by cell
    cells: np.ndarray  # the cell at each place of `order`


class Group(NamedTuple):
    cell: int
    numbers: np.ndarray


def cells_for(queries: np.ndarray) -> Cells:
    count = min(max(len(queries) // _QUERIES_A_CELL, 1), _MOST_CELLS)
    codes = queries[np.arange(count) * len(queries) // count]
    pivots = one_panel(codes)
    nearest = scores_against(pivots, codes)[:, :count].argsort(kind="stable")
    return Cells(pivots, nearest.argsort().astype(np.uint8))


def by_cell(cells: Cells, codes: np.ndarray, n_jobs: int | None) -> Sorted:
    """Within a cell, rows go by their second nearest pivot, so that a panel's rows are alike."""

    def label(span: slice) -> np.ndarray:
        scores = scores_against(cells.pivots, codes[span])
        nearest = scores.argmin(axis=1)
        scores[np.arange(len(scores)), nearest] = np.iinfo(np.int32).max
        return (nearest << 8 | scores.argmin(axis=1)).astype(np.uint16)

    labels = np.concatenate(list(ordered_map(label, spans(len(codes), _BLOCK_ROWS), n_jobs)))
    order = labels.argsort(kind="stable")
    return Sorted(order, labels[order] >> 8)


def groups_of(queries: Sorted, largest: int) -> list[Group]:
    """Each cell in even parts of `largest` at most. The small ones come last, to even the load."""
    sizes = np.bincount(queries.cells)
    groups = [
        Group(cell, part)
        for cell, own in enumerate(np.split(queries.order, sizes.cumsum()[:-1]))
        if len(own)
        for part in np.array_split(own, -(-len(own) // largest))
    ]
    return sorted(groups, key=lambda group: -len(group.numbers))
