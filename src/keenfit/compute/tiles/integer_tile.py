"""Sums over byte codes that stay integers: a shallow tile, and the gap between two rows."""

from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import I8, I16, I32, I64, Emitter, Value
from keenfit.compute.target import TARGET
from keenfit.compute.tiles.tile import (
    ROWS,
    VECTORS,
    byte_step,
    emit_passes,
    emit_sums,
    gap_step,
    load_line,
    short_products,
)
from keenfit.compute.tiles.wrapping_tile import WRAPPING_WORD, emit_wrapped_sums

VECTOR_BYTES = TARGET.bits // 8


def _emit_tile(
    e: Emitter, kinds: Any, arguments: list[Value]
) -> tuple[list[list[Value]], list[Value], Value]:
    """The scores, each row's limit in every lane, and whether any score is within its limit."""
    e.allow_wide_vectors(TARGET.bits)
    word, lanes = kinds[1].dtype, TARGET.bits // kinds[1].dtype.bitwidth
    strip, panel, starts, limits = map(e.data, kinds[:4], arguments)
    shape = e.context.make_array(kinds[1])(e.context, e.ir, arguments[1]).shape
    step, depth = gap_step if word == types.int64 else byte_step, e.ir.extract_value(shape, 0)
    if word == WRAPPING_WORD:
        tile = emit_wrapped_sums(e, strip, panel, depth)
    else:
        tile = emit_sums(e, step, [strip, None, depth], panel, [load_line(e, starts, lanes)] * ROWS)
    bounds = [e.broadcast(limits, i, lanes) for i in range(ROWS)]
    least = (reduce(partial(e.math, "smin"), row) for row in tile)
    some = reduce(e.ir.or_, map(partial(e.ir.icmp_signed, "<="), least, bounds))
    mask = e.ir.bitcast(some, ir.IntType(lanes))
    return tile, bounds, e.ir.icmp_signed("!=", mask, mask.type(0))


@intrinsic
def any_passes(_: Any, strip: Any, panel: Any, starts: Any, limits: Any) -> Any:
    """Is any score of `strip` (depth, ROWS) against `panel` within its row's limit?"""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        return _emit_tile(Emitter(context, builder), signature.args, arguments)[2]

    return types.boolean(strip, panel, starts, limits), emit


@intrinsic
def passing_columns(
    _: Any, strip: Any, panel: Any, starts: Any, limits: Any, scores: Any, passes: Any
) -> Any:
    """A bit for each column with such a score. If any is set, writes as `tile.screen_tile` does."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        tile, bounds, some = _emit_tile(e, signature.args, arguments)
        out, pass_data = map(e.data, signature.args[4:], arguments[4:])
        columns = e.variable(I64(0))
        with builder.if_then(some):
            if panel.dtype == WRAPPING_WORD:
                floors = load_line(e, e.data(starts, arguments[2]), bounds[0].type.count)
                tile = [list(map(partial(e.math, "smax"), row, floors)) for row in tile]
            for i, (row, bound) in enumerate(zip(tile, bounds, strict=True)):
                bits = emit_passes(e, row, bound)
                builder.store(bits, e.address(pass_data, i))
                builder.store(builder.or_(builder.load(columns), bits), columns)
                for j, vector in enumerate(row):
                    e.store(vector, out, (i * VECTORS + j) * vector.type.count)
        return builder.load(columns)

    return types.int64(strip, panel, starts, limits, scores, passes), emit


@intrinsic
def squared_gap(_: Any, A: Any, a: Any, B: Any, b: Any, count: Any) -> Any:
    """The sum of squared differences of `count` bytes, from these offsets into flat data.

    `count` is at least VECTOR_BYTES, and the sum must fit in an int32.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        e, size = Emitter(context, builder), VECTOR_BYTES
        e.allow_wide_vectors(TARGET.bits)
        left, right = (
            e.address(e.data(signature.args[i], arguments[i]), arguments[i + 1]) for i in (0, 2)
        )
        zero = ir.VectorType(I32, size // 4)(None)
        evens, odds = e.variable(zero), e.variable(zero)

        def gaps_at(at: Value) -> Value:
            x, y = e.load(left, at, size), e.load(right, at, size)
            return builder.sub(e.math("umax", x, y), e.math("umin", x, y))

        def add(gaps: Value) -> None:
            pairs = e.view(gaps, I16)
            low, shift = (pairs.type([value] * (size // 2)) for value in (255, 8))
            for slot, half in (evens, builder.and_(pairs, low)), (odds, builder.lshr(pairs, shift)):
                builder.store(short_products(e, builder.load(slot), half, half), slot)

        before = builder.sub(arguments[4], I64(1))
        with cgutils.for_range(builder, builder.udiv(before, I64(size))) as loop:
            add(gaps_at(builder.mul(loop.index, I64(size))))
        # The last vector ends with the row, and its lanes that were already counted are cleared.
        last = gaps_at(builder.sub(arguments[4], I64(size)))
        rest = e.splat(builder.trunc(builder.urem(before, I64(size)), I8), size)
        fresh = builder.icmp_unsigned("<=", last.type(list(range(size))[::-1]), rest)
        add(builder.select(fresh, last, last.type(None)))
        sums = builder.add(builder.load(evens), builder.load(odds))
        return e.call(f"llvm.vector.reduce.add.v{size // 4}i32", I32, sums)

    return types.int32(A, types.intp, B, types.intp, types.intp), emit
