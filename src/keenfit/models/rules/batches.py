"""The items of many baskets end to end, so that no loop over them stops at each basket's end.

The length of a basket cannot be foreseen, and a wrong guess costs as much as ten of its items.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from keenfit.compute.emit import I32, I64, Emitter, Value
from keenfit.compute.jit import jit_leaf
from keenfit.compute.vector import prefetch
from keenfit.models.rules.lists import Lists

ITEM, HOLDER = range(2)  # the rows of a batch

_LANES = 16
_FULL = 2048  # items, which stay in the first-level cache
_AHEAD = 8  # baskets, which lie far apart in memory


def new_batch(longest: int) -> np.ndarray:
    """For baskets of up to `longest` items."""
    return np.empty((2, _FULL + longest + 2 * _LANES), np.int32)


@jit_leaf
def fill(
    batch: np.ndarray, contents: Lists, baskets: np.ndarray, place: int, least: int
) -> tuple[int, int]:
    """List the items from `least` up of `baskets[place:]`, each with its basket's place.

    Gives the place at which it stopped, and the number of items.
    """
    starts, items, last, size = contents.starts, contents.entries, len(baskets) - 1, 0
    while place <= last and size < _FULL:
        prefetch(starts, np.intp(baskets[np.uintp(min(place + 2 * _AHEAD, last))]))
        prefetch(items, starts[np.uintp(baskets[np.uintp(min(place + _AHEAD, last))] + 1)] - 4)
        basket = np.intp(baskets[np.uintp(place)])
        start, end, taken = starts[np.uintp(basket)], starts[np.uintp(basket + 1)], _LANES
        while taken == _LANES:
            taken = _append(batch, size, batch.shape[1], items, start, end, least, place)
            size, end = size + taken, end - taken
        place += 1
    return place, size


@intrinsic
def _append(
    _: Any, batch: Any, size: Any, row: Any, items: Any, start: Any, end: Any, low: Any, place: Any
) -> Any:
    """Write the last vector of the sorted `items[start:end]`, falling. Counts those from `low`."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> Value:
        e, vector = Emitter(context, builder), ir.VectorType(I32, _LANES)
        out, at, length, source, first, stop, lowest, number = arguments

        def lanes(value: Value) -> Value:
            return e.splat(e.ir.trunc(value, I32), _LANES)

        falling = list(range(_LANES))[::-1]
        inside = e.ir.icmp_signed("<", vector(falling), lanes(e.ir.sub(stop, first)))
        address = e.address(e.data(items, source), e.ir.sub(stop, I64(_LANES)))
        name = f"llvm.masked.load.v{_LANES}i32.p0"
        tail = e.call(name, vector, address, I32(1), inside, vector([-1] * _LANES))
        e.store(e.pick(tail, falling), e.data(batch, out), at)
        e.store(lanes(number), e.data(batch, out), e.ir.add(at, length))
        wanted = e.ir.bitcast(e.ir.icmp_signed(">=", tail, lanes(lowest)), ir.IntType(_LANES))
        return e.ir.zext(e.ir.ctpop(wanted), I64)

    whole = types.int64
    return whole(batch, whole, whole, items, whole, whole, whole, whole), emit
