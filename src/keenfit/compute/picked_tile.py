"""The byte tile for rows that are picked from a matrix and read in place, with no packing."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from keenfit.compute.emit import I64, Emitter, Value
from keenfit.compute.jit import jit_leaf
from keenfit.compute.target import TARGET
from keenfit.compute.tile import ROWS, VECTORS, byte_step

WORDS = TARGET.bits // 32  # in a vector


@jit_leaf
def places_in_use(words: np.ndarray, picks: np.ndarray, places: np.ndarray) -> int:
    """List the depths at which some picked row is not zero, and count them."""
    a, b, c = words[picks[0]], words[picks[1]], words[picks[2]]
    d, e, f = words[picks[3]], words[picks[4]], words[picks[5]]
    for k in range(len(places)):
        places[k] = a[k] | b[k] | c[k] | d[k] | e[k] | f[k]
    count = 0
    for k in range(len(places)):
        used = places[k] != 0
        places[np.uintp(count)] = k
        count += used
    return count


@intrinsic
def picked_tile(
    _: Any, rows: Any, picks: Any, places: Any, panel: Any, starts: Any, scores: Any, first: Any
) -> Any:
    """scores[i, j] = starts[j] + sum over k in places of rows[picks[i], k] . panel[k, j].

    That is for ROWS picks, and the columns j from `first` on that VECTORS vectors hold. All but
    `picks` are C-contiguous int32. The widths of `panel`, `starts` and `scores` are equal, and a
    multiple of WORDS.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        e, column = Emitter(context, builder), arguments[-1]
        e.allow_wide_vectors(TARGET.bits)
        words, numbers, depths, lines, begins, out = map(e.data, signature.args[:-1], arguments)

        def last_axis(place: int) -> Value:
            kind = signature.args[place]
            shape = context.make_array(kind)(context, builder, arguments[place]).shape
            return builder.extract_value(shape, kind.ndim - 1)

        depth, count, width = last_axis(0), last_axis(2), last_axis(3)
        lines, begins, out = (e.address(data, column) for data in (lines, begins, out))
        picked = [
            e.address(words, builder.mul(builder.load(e.address(numbers, i)), depth))
            for i in range(ROWS)
        ]

        def emit_tile(offsets: range) -> None:
            sums = [[e.variable(e.load(begins, j, WORDS)) for j in offsets] for _ in picked]
            with e.tile_loop(count) as at:
                place = builder.zext(builder.load(e.address(depths, at)), I64)
                line = e.address(lines, builder.mul(place, width))
                columns = [e.load(line, j, WORDS) for j in offsets]
                for row, slots in zip(picked, sums, strict=True):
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

    return types.void(rows, picks, places, panel, starts, scores, types.intp), emit
