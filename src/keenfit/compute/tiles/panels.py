"""Float32 products for neural nets, in which the left matrix may be transposed or mostly zero.

Nothing is packed. The left matrix is read through its strides, ROWS rows at a time, and a strip of
rows can skip the depths at which it is all zero. Whole tiles are computed, so every array needs
room for its rows rounded up to ROWS, and its columns rounded up to LANES.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.borrow import borrowed
from keenfit.compute.emit import I8, I32, I64, Emitter, Value
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.target import TARGET
from keenfit.compute.tiles.tile import ROWS, VECTORS

LANES = TARGET.bits // 32


class Matrix(NamedTuple):
    """Element (i, j) is `flat[i * down + j * across]`."""

    flat: np.ndarray
    down: int
    across: int


def room_for_places(*shapes: tuple[int, int]) -> np.ndarray:
    """What `multiply` needs for left matrices up to these shapes.

    A list of depths starts with its length. The first lists them all; then each strip has its own.
    """
    lists = max((rows // ROWS + 1) * (depth + 2) for rows, depth in shapes)
    deepest = max(depth for _, depth in shapes)
    return np.r_[deepest, np.arange(deepest), np.zeros(lists)].astype(np.int32)


def _parts(e: Emitter, kind: Any, matrix: Value) -> tuple[Value, Value, Value]:
    flat, down, across = cgutils.unpack_tuple(e.ir, matrix)
    return e.data(kind[0], flat), down, across


@intrinsic
def _tile(_: Any, out: Any, a: Any, b: Any, start: Any, places: Any, i: Any, j: Any, n: Any) -> Any:
    """Write ROWS rows of `n` vectors, from `out[i, j]` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        e, (row, column, vectors) = Emitter(context, builder), arguments[5:]
        e.allow_wide_vectors(TARGET.bits)
        (target, out_down, _), (left, down, across), (right, b_down, _) = (
            _parts(e, *pair) for pair in zip(signature.args[:3], arguments[:3], strict=True)
        )
        listed = context.make_array(places)(context, builder, arguments[4])
        rows = [builder.add(row, I64(r)) for r in range(ROWS)]
        lefts = [e.address(left, builder.mul(r, down)) for r in rows]
        target, right, first = (
            e.address(base, column) for base in (target, right, e.data(start, arguments[3]))
        )
        for count in range(1, VECTORS + 1):
            with builder.if_then(builder.icmp_signed("==", vectors, I64(count))):
                offsets = range(0, count * LANES, LANES)
                sums = [[e.variable(e.load(first, at, LANES)) for at in offsets] for _ in rows]
                with cgutils.for_range(builder, builder.extract_value(listed.shape, 0)) as loop:
                    k = builder.zext(builder.load(e.address(listed.data, loop.index)), I64)
                    line = e.address(right, builder.mul(k, b_down))
                    factors = [e.load(line, at, LANES) for at in offsets]
                    for base, slots in zip(lefts, sums, strict=True):
                        word = e.broadcast(base, builder.mul(k, across), LANES)
                        for slot, factor in zip(slots, factors, strict=True):
                            builder.store(e.math("fmuladd", word, factor, builder.load(slot)), slot)
                for r, slots in zip(rows, sums, strict=True):
                    for at, slot in zip(offsets, slots, strict=True):
                        e.store(builder.load(slot), e.address(target, builder.mul(r, out_down)), at)

    return types.void(out, a, b, start, places, *[types.intp] * 3), emit


@intrinsic
def _any_of_strip(_: Any, flat: Any, offset: Any) -> Any:
    """Is any of ROWS consecutive elements other than zero? Reads eight."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        values = e.load(e.data(flat, arguments[0]), arguments[1], 8)
        bits = builder.bitcast(builder.fcmp_unordered("!=", values, values.type(None)), I8)
        return builder.icmp_unsigned("!=", builder.and_(bits, I8(2**ROWS - 1)), I8(0))

    return types.boolean(flat, types.intp), emit


@jit_leaf
def _list_places(a: Matrix, first: int, depth: int, places: np.ndarray) -> None:
    """List the depths at which the strip from row `first` on is not all zero."""
    strip, listed, count = a.flat[first * a.down :], places[1:], np.uintp(0)
    if a.across == 1:
        for k in range(depth):
            seen = False
            for i in range(ROWS):
                seen |= strip[np.uintp(i * a.down + k)] != 0
            listed[k] = seen
    for k in range(depth):
        seen = listed[k] != 0 if a.across == 1 else _any_of_strip(strip, k * a.across)
        listed[count] = k
        count += np.uintp(seen)
    places[0] = count


@jit
def multiply(
    out: Matrix,
    a: Matrix,
    b: Matrix,
    start: np.ndarray,
    shape: tuple[int, int, int],
    places: np.ndarray,
    skip_zeros: bool,
) -> None:
    """out = start + a @ b, for a shape of (rows, depth, columns). Only `a` may be transposed."""
    out, a, b, start, places = borrowed((out, a, b, start, places))
    (rows, depth, columns), every, lists = shape, places[1:], places[1 + places[0] :]
    strips, vectors = -(-rows // ROWS), -(-columns // LANES)
    for strip in range(strips * skip_zeros):
        _list_places(a, strip * ROWS, depth, lists[strip * (depth + 2) :])
    panels = -(-vectors // VECTORS)
    for panel in range(panels):
        first, end = vectors * panel // panels, vectors * (panel + 1) // panels
        for strip in range(strips):
            own = lists[strip * (depth + 2) :]
            visited = own[1 : 1 + own[0]] if skip_zeros else every[:depth]
            _tile(out, a, b, start, visited, strip * ROWS, first * LANES, end - first)


@intrinsic
def _transpose_square(_: Any, out: Any, matrix: Any, i: Any, j: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        lanes = TARGET.bits // out[0].dtype.bitwidth
        e, (row, column), half = Emitter(context, builder), arguments[2:], lanes // 2
        e.allow_wide_vectors(TARGET.bits)

        def lines(which: int, first: Value) -> list[Value]:
            data, down, _ = _parts(e, signature.args[which], arguments[which])
            numbers = (builder.add(first, I64(r)) for r in range(lanes))
            return [e.address(data, builder.mul(number, down)) for number in numbers]

        zips = [
            ir.VectorType(I32, lanes)([at + k // 2 + k % 2 * lanes for k in range(lanes)])
            for at in (0, half)
        ]
        square = [e.load(line, column, lanes) for line in lines(1, row)]
        for _ in range(half.bit_length()):  # each perfect shuffle moves one bit of the index
            pairs = zip(square[:half], square[half:], strict=True)
            square = [builder.shuffle_vector(*pair, order) for pair in pairs for order in zips]
        for vector, line in zip(square, lines(0, column), strict=True):
            e.store(vector, line, row)

    return types.void(out, matrix, types.intp, types.intp), emit


@jit_leaf
def transpose(out: Matrix, matrix: Matrix, rows: int, columns: int) -> None:
    """out = matrix.T, with both of its sides rounded up to whole vectors."""
    lanes = 4 * LANES // out.flat.itemsize
    for i in range(0, rows, lanes):
        for j in range(0, columns, lanes):
            _transpose_square(out, matrix, i, j)
