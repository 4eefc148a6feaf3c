"""The register tile: ROWS rows against one panel of columns, with every sum kept in a register.

Both operands are packed by depth, and a strip of rows may leave out depths at which it is all zero:

    scores[i, j] = starts[j] + sum over k of step(strip[k, i], panel[places[k], j])

One generator emits that loop for every vector width and element type. A *word* is what one lane
holds: a float, or several small integers that one instruction multiplies and adds together.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import F32, I8, I16, I32, I64, Emitter, Value
from keenfit.compute.target import TARGET

ROWS = 6
VECTORS = TARGET.registers // 8  # the sums fill three quarters of the registers

# In an int32 word VNNI multiplies four bytes; the other CPUs multiply two int16.
BYTE_CODE = np.uint8 if TARGET.vnni else np.int16

Step = Callable[[Emitter, Value, Value, Value], Value]  # (sum, row's word, column's word) -> sum


class Strips(NamedTuple):
    """Rows, packed ROWS at a time."""

    packed: np.ndarray  # (strips, depth, ROWS)
    places: np.ndarray  # (strips, depth) int32: the line of the panel that each line meets
    lengths: np.ndarray  # (strips,): how many lines are in use
    offsets: np.ndarray  # (strips * ROWS,) int32: added to a row's integer sums


def panel_width(word: np.dtype) -> int:
    return VECTORS * TARGET.bits // (8 * word.itemsize)


def _float_product(e: Emitter, total: Value, row: Value, column: Value) -> Value:
    return e.math("fmuladd", row, column, total)


def _float_gap(e: Emitter, total: Value, row: Value, column: Value) -> Value:
    return e.ir.fadd(total, e.math("fabs", e.ir.fsub(row, column)))


def _byte_products(e: Emitter, total: Value, row: Value, column: Value) -> Value:
    """Unsigned bytes of the row times signed bytes of the column."""
    return e.call(f"llvm.x86.avx512.vpdpbusd.{TARGET.bits}", total.type, total, row, column)


def short_products(e: Emitter, total: Value, row: Value, column: Value) -> Value:
    """LLVM turns this pattern into `pmaddwd` on x86, and widening multiplies on Arm."""
    wide = ir.VectorType(I32, 2 * total.type.count)
    products = e.ir.mul(*(e.ir.sext(e.view(words, I16), wide) for words in (row, column)))
    return e.ir.add(total, e.ir.add(*e.neighbours(products)))


byte_step: Step = _byte_products if TARGET.vnni else short_products


def gap_step(e: Emitter, total: Value, row: Value, column: Value) -> Value:
    """The absolute differences of the eight bytes in a word, summed."""
    a, b = e.view(row, I8), e.view(column, I8)
    if TARGET.x86:
        name = "avx512.psad.bw.512" if TARGET.bits == 512 else "avx2.psad.bw"
        return e.ir.add(total, e.call(f"llvm.x86.{name}", total.type, a, b))
    gaps = e.ir.sub(e.math("umax", a, b), e.math("umin", a, b))
    for element in (I16, I32, I64):
        wide = ir.VectorType(element, gaps.type.count // 2)
        gaps = e.ir.add(*(e.ir.zext(half, wide) for half in e.neighbours(gaps)))
    return e.ir.add(total, gaps)


def load_line(e: Emitter, line: Value, lanes: int) -> list[Value]:
    return [e.load(line, j * lanes, lanes) for j in range(VECTORS)]


def emit_sums(
    e: Emitter, step: Step, strip: list[Value], panel: Value, starts: list[list[Value]]
) -> list[list[Value]]:
    (rows, places, length), lanes = strip, starts[0][0].type.count
    sums = [[e.variable(start) for start in row] for row in starts]
    with e.tile_loop(length) as place:
        words = e.address(rows, e.ir.mul(place, I64(ROWS)))
        if places is not None:
            place = e.ir.zext(e.ir.load(e.address(places, place)), I64)
        columns = load_line(e, e.address(panel, e.ir.mul(place, I64(VECTORS * lanes))), lanes)
        for i, slots in enumerate(sums):
            word = e.broadcast(words, i, lanes)
            for slot, column in zip(slots, columns, strict=True):
                e.ir.store(step(e, e.ir.load(slot), word, column), slot)
    return [[e.ir.load(slot) for slot in slots] for slots in sums]


def _weighted(e: Emitter, offset: Value, sums: Value, weights: Value) -> Value:
    narrow = e.ir.add(e.ir.trunc(sums, offset.type), offset)
    return e.ir.fmul(e.ir.sitofp(narrow, ir.VectorType(F32, sums.type.count)), weights)


def emit_passes(e: Emitter, scores: list[Value], limit: Value) -> Value:
    """A bit for each column whose score is not above the limit."""
    lanes, bits = limit.type.count, I64(0)
    whole = isinstance(limit.type.element, ir.IntType)
    compare = e.ir.icmp_signed if whole else e.ir.fcmp_unordered
    for j, vector in enumerate(scores):
        passes = e.ir.bitcast(compare("<=", vector, limit), ir.IntType(lanes))
        bits = e.ir.or_(bits, e.ir.shl(e.ir.zext(passes, I64), I64(j * lanes)))
    return bits


def _emit_screen(step: Step, lanes: int, e: Emitter, *operands: Value) -> Value:
    *strip, offsets, limits, panel, starts, weights, scores, passes = operands
    tile = emit_sums(e, step, strip, panel, [load_line(e, starts, lanes)] * ROWS)
    if isinstance(panel.type.pointee, ir.IntType):
        scales = load_line(e, weights, lanes)
        tile = [
            list(map(partial(_weighted, e, e.broadcast(offsets, i, lanes)), row, scales))
            for i, row in enumerate(tile)
        ]
    bounds = [e.broadcast(limits, i, lanes) for i in range(ROWS)]
    fails = ir.VectorType(ir.IntType(1), lanes)([1] * lanes)
    for row, bound in zip(tile, bounds, strict=True):
        for vector in row:
            fails = e.ir.and_(fails, e.ir.fcmp_ordered(">", vector, bound))
    mask = e.ir.bitcast(fails, ir.IntType(lanes))
    with e.ir.if_then(found := e.ir.icmp_signed("!=", mask, mask.type(-1))):
        for i, (row, bound) in enumerate(zip(tile, bounds, strict=True)):
            e.ir.store(emit_passes(e, row, bound), e.address(passes, i))
            for j, vector in enumerate(row):
                e.store(vector, scores, (i * VECTORS + j) * lanes)
    return e.ir.zext(found, I64)


@intrinsic
def screen_tile(
    _: Any,
    gaps: Any,
    strips: Any,
    panel: Any,
    starts: Any,
    weights: Any,
    limits: Any,
    scores: Any,
    passes: Any,
    strip: Any,
) -> Any:
    """Score one of the `strips` against `panel` (depth, width). True if any score passes.

    A score passes if it is NaN or not above `limits[strip * ROWS + i]`. Only then are `scores`
    (ROWS, width) and `passes` (ROWS,), a bit for each column, written. Floats are multiplied, or
    with `gaps` their absolute differences summed; int32 words are multiplied, and int64 words
    differenced. Integer sums are scored as float32, times `weights[j]`.
    """
    lanes = TARGET.bits // panel.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        e.allow_wide_vectors(TARGET.bits)
        panel_data, start_data, weight_data, limit_data, score_data, pass_data = map(
            e.data, signature.args[2:-1], arguments[2:-1]
        )
        shape = context.make_array(panel)(context, builder, arguments[2]).shape
        depth, first = builder.extract_value(shape, 0), builder.mul(arguments[-1], I64(ROWS))
        parts = map(e.data, strips, cgutils.unpack_tuple(builder, arguments[1]))
        begins = builder.mul(first, depth), builder.mul(arguments[-1], depth), arguments[-1], first
        words, places, length, offset_data = map(e.address, parts, begins)
        own = words, places, builder.load(length), offset_data, e.address(limit_data, first)
        operands = *own, panel_data, start_data, weight_data, score_data, pass_data
        found = e.variable(I64(0))

        def screen(step: Step) -> None:
            builder.store(e.apart(partial(_emit_screen, step, lanes), *operands), found)

        if panel.dtype == types.int64:
            screen(gap_step)
        elif isinstance(panel.dtype, types.Integer):
            screen(byte_step)
        else:
            with builder.if_else(arguments[0]) as (differences, products):
                with differences:
                    screen(_float_gap)
                with products:
                    screen(_float_product)
        return builder.trunc(builder.load(found), ir.IntType(1))

    arrays = (strips, panel, starts, weights, limits, scores, passes)
    return types.boolean(types.boolean, *arrays, types.intp), emit
