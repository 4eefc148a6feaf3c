"""A k-d tree in float64. Each node has the exact box of its rows, so any split is right."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.search.best import Best, offer
from keenfit.compute.search.distances import float_gaps
from keenfit.compute.vector import LANES, at_most, load, splat, store

_LEAF, _SAMPLE = 48, 16  # rows
_DEEPEST = 1024  # a split leaves 15/16 of the rows at most
_MARGIN = 1e-9  # bounds are summed in another order than the direct formula


class Tree(NamedTuple):
    columns: np.ndarray  # the rows, leaf by leaf, transposed, and then a vector of zeros
    numbers: np.ndarray
    nodes: np.ndarray  # each: first, stop, its first child or 0, and its lowest number
    boxes: np.ndarray  # (nodes, 2, columns)


def by_leaf(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A copy of the rows in which near ones are together, their numbers, and the nodes."""
    points, numbers = np.array(rows, np.float64, order="C"), np.arange(len(rows))
    nodes = np.empty((len(rows) // 2 + 1, 4), np.intp)  # a leaf has four rows or more, unless alone
    return points, numbers, nodes[: _split_all(points, numbers, nodes)].copy()


def tree_of(rows: np.ndarray, first: int) -> Tree:
    """For rows that are numbered from `first`."""
    points, numbers, nodes = by_leaf(rows)
    numbers += first
    boxes, columns = (
        np.empty((len(nodes), 2, len(points.T))),
        np.zeros((len(points.T), len(points) + LANES)),
    )
    _fit_boxes(points, numbers, nodes, boxes)
    columns[:, : len(points)] = points.T
    return Tree(columns, numbers, nodes, boxes)


@jit_leaf
def _widest(points: np.ndarray, first: int, stop: int) -> tuple[int, float]:
    """The column in which a sample of these rows is widest, and its mean there."""
    step, column, widest, mean = (stop - first) // _SAMPLE, 0, -1.0, 0.0
    for k in range(points.shape[1]):
        low, high, total = np.inf, -np.inf, 0.0
        for i in range(_SAMPLE):
            value = points[np.uintp(first + i * step), k]
            low, high, total = min(low, value), max(high, value), total + value
        if high - low > widest:
            column, widest, mean = k, high - low, total / _SAMPLE
    return column, mean


@jit
def _split_all(points: np.ndarray, numbers: np.ndarray, nodes: np.ndarray) -> int:
    nodes[0, 0], nodes[0, 1], node, count = 0, len(points), 0, 1
    while node < count:
        first, stop, nodes[node, 2] = nodes[node, 0], nodes[node, 1], 0
        if stop - first > _LEAF:
            (column, mean), cut = _widest(points, first, stop), np.uintp(first)
            for i in range(np.uintp(first), np.uintp(stop)):  # always swapping needs no branch
                below = points[i, np.uintp(column)] < mean
                for k in range(points.shape[1]):
                    points[i, k], points[cut, k] = points[cut, k], points[i, k]
                numbers[i], numbers[cut] = numbers[cut], numbers[i]
                cut += np.uintp(below)
            least, middle = 1 + (stop - first) // 16, np.intp(cut)
            if middle in (first, stop):  # the rows may all be equal
                middle = (first + stop) // 2
            middle = min(max(middle, first + least), stop - least)
            nodes[count, 0], nodes[count, 1] = first, middle
            nodes[count + 1, 0], nodes[count + 1, 1] = middle, stop
            nodes[node, 2], count = count, count + 2
        node += 1
    return count


@jit
def _fit_boxes(
    points: np.ndarray, numbers: np.ndarray, nodes: np.ndarray, boxes: np.ndarray
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        first, stop, child = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        lowest = min(nodes[child, 3], nodes[child + 1, 3]) if child else numbers[first]
        for i in range(first, first if child else stop):
            lowest = min(lowest, numbers[i])
        nodes[node, 3] = lowest
        for k in range(points.shape[1]):
            low, high = np.inf, -np.inf
            if child:
                low = min(boxes[child, 0, k], boxes[child + 1, 0, k])
                high = max(boxes[child, 1, k], boxes[child + 1, 1, k])
            for i in range(np.uintp(first), np.uintp(first if child else stop)):
                low, high = min(low, points[i, k]), max(high, points[i, k])
            boxes[node, 0, k], boxes[node, 1, k] = low, high


@jit_leaf
def _to_box(absolute: bool, queries: np.ndarray, query: int, boxes: np.ndarray, node: int) -> float:
    distance, at = 0.0, np.uintp(node)
    for k in range(queries.shape[1]):
        value = queries[query, k]
        gap = value - min(max(value, boxes[at, 0, k]), boxes[at, 1, k])
        distance += abs(gap) if absolute else gap * gap
    return distance * (1 - _MARGIN)


@jit_leaf
def _offer_leaf(
    absolute: bool,
    tree: Tree,
    node: int,
    queries: np.ndarray,
    query: int,
    best: Best,
    row: np.ndarray,
    found: np.ndarray,
) -> None:
    """Screen a vector of rows at a time. Those that pass are copied to `row`, and measured."""
    columns, first, stop = tree.columns, tree.nodes[node, 0], tree.nodes[node, 1]
    while first < stop:
        sums = splat(0.0)
        for k in range(len(columns)):
            gaps = load(columns, k * columns.shape[1] + first) - splat(queries[query, k])
            sums += abs(gaps) if absolute else gaps * gaps
        bounds = sums * splat(1 - _MARGIN)
        passes = at_most(bounds, splat(best.distances[query, 0]))
        passes &= (1 << min(stop - first, LANES)) - 1
        store(found, 0, sums)
        while passes:
            lane = np.uintp(trailing_zeros(passes))
            i, distance = np.uintp(first) + lane, found[lane]
            if len(columns) >= LANES:  # in fewer, the direct formula sums in this same order
                for k in range(len(columns)):
                    row[0, k] = columns[k, i]
                distance = float_gaps(absolute, queries, query, row, 0)
            offer(best, query, distance, tree.numbers[i])
            passes &= (passes - 1) & at_most(bounds, splat(best.distances[query, 0]))
        first += LANES


@jit
def descend(
    absolute: bool, tree: Tree, queries: np.ndarray, best: Best, query: int, allowed: int
) -> int:
    """Offer to `best` the rows in reach, from `query` on, until `allowed` rows are measured.

    Gives the next query.
    """
    (tree, best), measured = borrowed((tree, best)), 0
    nodes, boxes, row = tree.nodes, tree.boxes, np.empty((1, queries.shape[1]))
    waiting, bounds = np.empty(_DEEPEST, np.intp), np.empty(_DEEPEST)
    found = np.empty(LANES)
    while query < len(queries) and measured < allowed:
        waiting[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node, worst = waiting[depth], best.distances[query, 0]
            # Among copies of the query, only a lower number can win.
            if bounds[depth] > worst or (worst == 0 and nodes[node, 3] > best.indices[query, 0]):
                continue
            near = 0.0
            while nodes[np.uintp(node), 2] and near <= worst:
                child = nodes[np.uintp(node), 2]
                left = _to_box(absolute, queries, query, boxes, child)
                right = _to_box(absolute, queries, query, boxes, child + 1)
                turn, near = right < left, min(left, right)
                node, waiting[depth], bounds[depth] = (
                    child + turn,
                    child + 1 - turn,
                    max(left, right),
                )
                depth += max(left, right) <= worst
            if near <= worst:
                measured += nodes[node, 1] - nodes[node, 0]
                _offer_leaf(absolute, tree, node, queries, query, best, row, found)
        query += 1
    return query
