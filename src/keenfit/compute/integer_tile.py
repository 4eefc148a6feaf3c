"""Sums over byte codes that stay integers: a shallow tile, and the gap between two rows."""

from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import I8, I16, I32, I64, Emitter, Value
from keenfit.compute.target import TARGET
from keenfit.compute.tile import (
    ROWS,
    VECTORS,
    byte_step,
    emit_passes,
    emit_sums,
    gap_step,
    short_products,
)

VECTOR_BYTES = TARGET.bits // 8


@intrinsic
def integer_tile(
    _: Any, strip: Any, panel: Any, starts: Any, limits: Any, scores: Any, passes: Any
) -> Any:
    """As `tile.screen_tile`, for one whole `strip` (depth, ROWS) and scores that stay integers.

    Gives a bit for each column in which a score passes.
    """
    lanes = TARGET.bits // panel.dtype.bitwidth
    step = gap_step if panel.dtype == types.int64 else byte_step

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        e.allow_wide_vectors(TARGET.bits)
        words, lines, begins, limit_data, out, pass_data = map(e.data, signature.args, arguments)
        shape = context.make_array(panel)(context, builder, arguments[1]).shape
        own = [words, None, builder.extract_value(shape, 0)]
        tile = emit_sums(e, step, own, lines, begins, lanes)
        bounds = [e.broadcast(limit_data, i, lanes) for i in range(ROWS)]
        least = (reduce(partial(e.math, "smin"), row) for row in tile)
        some = reduce(builder.or_, map(partial(builder.icmp_signed, "<="), least, bounds))
        mask, columns = builder.bitcast(some, ir.IntType(lanes)), e.variable(I64(0))
        with builder.if_then(builder.icmp_signed("!=", mask, mask.type(0))):
            for i, (row, bound) in enumerate(zip(tile, bounds, strict=True)):
                bits = emit_passes(e, row, bound)
                builder.store(bits, e.address(pass_data, i))
                builder.store(builder.or_(builder.load(columns), bits), columns)
                for j, vector in enumerate(row):
                    e.store(vector, out, (i * VECTORS + j) * lanes)
        return builder.load(columns)

    return types.uint64(strip, panel, starts, limits, scores, passes), emit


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
