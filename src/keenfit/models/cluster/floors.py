"""Elkan's bounds: for each row, a floor under its distance from every other centre.

In many columns one far move uses up every row's lead (see `bounds`), but it lowers only one of a
row's floors. The few centres whose floors fall to the row's *ceiling* are compared one by one.

Both are stored net of how far their centre had travelled, so a step rewrites none. A floor is a
whole number of units, rounded down, and the cap of int16 can only lower it. So in units,

    distance  >=  floor - mark - 1.
"""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from keenfit.compute.emit import I16, I64, Emitter, Value
from keenfit.compute.jit import jit_leaf
from keenfit.compute.tiles.integer_tile import VECTOR_BYTES
from keenfit.models.cluster.bounds import ROUNDING
from keenfit.models.cluster.points import Points

CAP = 2**15 - 1  # nearly three times the diagonal of the grid
RUN = 16  # floors that are tested at once

_ROOM = 2**27  # bytes that floors may take, even if X is smaller


class Floors(NamedTuple):
    floors: np.ndarray  # (rows, clusters padded to whole runs) int16; CAP for a row's own centre
    ceilings: np.ndarray  # (rows,): above the distance from the row's own centre
    travelled: np.ndarray  # (clusters,)
    marks: np.ndarray  # that in whole units, rounded down
    scale: float  # from a distance to units


def no_floors(rows: int = 0, clusters: int = 0, scale: float = 1.0) -> Floors:
    marks = np.zeros(clusters + -clusters % RUN, np.int16)
    marks[clusters:] = -CAP
    floors = np.zeros((rows, len(marks)), np.int16)
    return Floors(floors, np.full(rows, np.inf), np.zeros(clusters), marks, scale)


def floors_for(points: Points, clusters: int) -> Floors:
    """Floors of 0 for these rows, or for none if they would not pay."""
    rows, columns = points.X.shape
    if len(points.grid.origin) < VECTOR_BYTES or 2 * clusters * rows > max(points.X.nbytes, _ROOM):
        return no_floors()
    return no_floors(rows, clusters, 48 / (points.grid.step * sqrt(columns)))


def add_travel(floors: Floors, moves: np.ndarray) -> None:
    """The allowance grows with the sum, so that a long journey hides no short move."""
    floors.travelled[:] = (floors.travelled + moves) * (1 + ROUNDING)
    floors.marks[: len(moves)] = np.minimum(floors.travelled, CAP / floors.scale) * floors.scale


@jit_leaf
def floor_of(square: np.int32, blur: float, scale: float, mark: np.int16) -> np.int32:
    """From a squared gap between codes. `scale` turns steps of the grid into units."""
    gap = np.sqrt(np.float32(max(square, np.int32(0)))) - np.float32(blur)
    units = gap * np.float32(scale) - np.float32(0.01)  # float32 is off by less than that
    return min(np.int32(np.int32(max(units, np.float32(0))) + mark), np.int32(CAP))


@jit_leaf
def set_ceiling(floors: Floors, row: int, label: int, distance: float) -> None:
    floors.ceilings[row] = distance * (1 + ROUNDING) - floors.travelled[label]
    floors.floors[row, label] = CAP


@jit_leaf
def bar_for(floors: Floors, distance: float) -> int:
    """A centre whose floor less its mark is above this is further than `distance`."""
    return int(min(distance * floors.scale + 1.01, CAP))


@intrinsic
def low_floors(_: Any, floors: Any, marks: Any, first: Any, bar: Any) -> Any:
    """A bit for each of RUN centres from `first` on, if its floor less its mark is within `bar`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        own, theirs = (
            e.load(e.data(signature.args[i], arguments[i]), arguments[2], RUN) for i in (0, 1)
        )
        limit = e.splat(builder.trunc(arguments[3], I16), RUN)
        low = builder.icmp_signed("<=", builder.sub(own, theirs), limit)
        return builder.zext(builder.bitcast(low, ir.IntType(RUN)), I64)

    return types.int64(floors, marks, types.intp, types.intp), emit
