"""The byte tile for a strip of rows as they lie, against a panel of any width."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from keenfit.compute.emit import I64, Emitter, Value
from keenfit.compute.jit import jit_leaf
from keenfit.compute.target import TARGET
from keenfit.compute.tiles.tile import ROWS, VECTORS, byte_step

WORDS = TARGET.bits // 32  # in a vector


@jit_leaf
def places_in_use(words: np.ndarray, places: np.ndarray) -> int:
    """List the depths at which some row of a strip is not zero, and count them."""
    a, b, c, d, e, f = words[0], words[1], words[2], words[3], words[4], words[5]
    for k in range(len(places)):
        places[k] = a[k] | b[k] | c[k] | d[k] | e[k] | f[k]
    count = 0
    for k in range(len(places)):
        used = places[k] != 0
        places[np.uintp(count)] = k
        count += used
    return count


@intrinsic
def strip_tile(
    _: Any, strip: Any, places: Any, panel: Any, starts: Any, scores: Any, first: Any
) -> Any:
    """scores[i, j] = starts[j] + sum over k in places of strip[i, k] . panel[k, j].

    That is for ROWS rows, and the columns j from `first` on that VECTORS vectors hold. All are
    C-contiguous int32. The widths of `panel`, `starts` and `scores` are equal, and a multiple of
    WORDS.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        e, column = Emitter(context, builder), arguments[-1]
        e.allow_wide_vectors(TARGET.bits)
        words, depths, lines, begins, out = map(e.data, signature.args[:-1], arguments)

        def last_axis(place: int) -> Value:
            kind = signature.args[place]
            shape = context.make_array(kind)(context, builder, arguments[place]).shape
            return builder.extract_value(shape, kind.ndim - 1)

        depth, count, width = last_axis(0), last_axis(1), last_axis(2)
        lines, begins, out = (e.address(data, column) for data in (lines, begins, out))
        rows = [e.address(words, builder.mul(I64(i), depth)) for i in range(ROWS)]

        def emit_tile(offsets: range) -> None:
            sums = [[e.variable(e.load(begins, j, WORDS)) for j in offsets] for _ in rows]
            with e.tile_loop(count) as at:
                place = builder.zext(builder.load(e.address(depths, at)), I64)
                line = e.address(lines, builder.mul(place, width))
                columns = [e.load(line, j, WORDS) for j in offsets]
                for row, slots in zip(rows, sums, strict=True):
                    word = e.broadcast(row, place, WORDS)
                    for slot, vector in zip(slots, columns, strict=True):
                        builder.store(byte_step(e, builder.load(slot), word, vector), slot)
            for i, slots in enumerate(sums):
                for j, slot in zip(offsets, slots, strict=True):
                    e.store(builder.load(slot), e.address(out, builder.mul(I64(i), width)), j)

        left = builder.sub(width, column)
        for vectors in range(1, VECTORS + 1):
            relation = ">=" if vectors == VECTORS else "=="
            with builder.if_then(builder.icmp_signed(relation, left, I64(vectors * WORDS))):
                emit_tile(range(0, vectors * WORDS, WORDS))

    return types.void(strip, places, panel, starts, scores, types.intp), emit
