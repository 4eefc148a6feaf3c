"""One itemset as sorted int32, changed a vector at a time so that no branch depends on its items.

The row is filled with `PAST_END` after its `length` items, for at least two vectors.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import I32, I64, Emitter, Value

LANES = 16
PAST_END = (1 << 31) - 1


def _each_vector(e: Emitter, length: Value, step: Callable[[Value], None]) -> None:
    with cgutils.for_range_slice(e.ir, I64(0), length, I64(LANES)) as (at, _):
        step(at)


def _window(e: Emitter, low: Value, high: Value, start: int) -> Value:
    lanes = ir.VectorType(I32, LANES)(list(range(start, start + LANES)))
    return e.ir.shuffle_vector(low, high, lanes)


def _if_less(e: Emitter, a: Value, b: Value, then: Value, otherwise: Value) -> Value:
    return e.ir.select(e.ir.icmp_signed("<", a, b), then, otherwise)


@intrinsic
def insert(_: Any, row: Any, span: Any, item: Any, out: Any) -> Any:
    """out[i] = max(row[i - 1], min(row[i], item)) for i below `span`. `out` may be `row`."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> None:
        e = Emitter(context, builder)
        data, new = e.data(row, arguments[0]), e.splat(arguments[2], LANES)
        earlier = e.variable(e.splat(I32(-PAST_END - 1), LANES))

        def step(at: Value) -> None:
            here = e.load(data, at, LANES)
            before = _window(e, e.ir.load(earlier), here, LANES - 1)
            least = _if_less(e, here, new, here, new)
            e.store(_if_less(e, before, least, least, before), e.data(out, arguments[3]), at)
            e.ir.store(here, earlier)

        _each_vector(e, arguments[1], step)

    return types.void(row, types.int64, types.int32, out), emit


@intrinsic
def remove(_: Any, row: Any, length: Any, item: Any) -> Any:
    """row[i] = row[i] if row[i] < item else row[i + 1]. Gives the new length."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        data, old = e.data(row, arguments[0]), e.splat(arguments[2], LANES)

        def step(at: Value) -> None:
            here = e.load(data, at, LANES)
            after = _window(e, here, e.load(e.address(data, at), LANES, LANES), 1)
            e.store(_if_less(e, here, old, here, after), data, at)

        _each_vector(e, arguments[1], step)
        return e.ir.sub(arguments[1], I64(1))

    return types.int64(row, types.int64, types.int32), emit


@intrinsic
def copy_to(_: Any, row: Any, length: Any, out: Any, start: Any, end: Any) -> Any:
    """out[start : start + length] = row[:length]. It may spoil what follows, as far as `end`."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> None:
        e = Emitter(context, builder)
        data, target = e.data(row, arguments[0]), e.address(e.data(out, arguments[2]), arguments[3])

        def step(at: Value) -> None:
            items = e.load(data, at, LANES)
            room = e.ir.sub(arguments[4], e.ir.add(arguments[3], at))
            with e.ir.if_else(e.ir.icmp_signed(">=", room, I64(LANES)), True) as (whole, masked):
                with whole:  # which on AMD's CPUs is several times quicker
                    e.store(items, target, at)
                with masked:
                    left = e.splat(e.ir.trunc(room, I32), LANES)
                    mask = e.ir.icmp_signed("<", left.type(list(range(LANES))), left)
                    name = f"llvm.masked.store.v{LANES}i32.p0"
                    e.call(name, ir.VoidType(), items, e.address(target, at), I32(1), mask)

        _each_vector(e, arguments[1], step)

    return types.void(row, types.int64, out, types.int64, types.int64), emit
