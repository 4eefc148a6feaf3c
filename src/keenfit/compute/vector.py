"""A value type for kernels: eight float64 lanes, with `+ - *` and `abs`.

The width is the same on every CPU, so sums are made in the same order everywhere. Loads and stores
take an offset into a C-contiguous array's flat data, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from keenfit.compute.emit import F32, F64, I32, I64, Emitter, Value

LANES = 8
_DOUBLES = ir.VectorType(F64, LANES)


class _VectorType(types.Type):
    pass


Vector = Any
_vector = _VectorType("keenfit.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


def _lowering(emit: Callable[..., Value]) -> Callable[..., Value]:
    return lambda context, builder, _, arguments: emit(Emitter(context, builder), *arguments)


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: _vector if a == b == _vector else None)
    lower_builtin(function, _VectorType, _VectorType)(
        _lowering(lambda e, a, b: getattr(e.ir, instruction)(a, b))
    )


for _name in ("add", "sub", "mul"):
    _define_operator(getattr(operator, _name), f"f{_name}")
    _define_operator(getattr(operator, f"i{_name}"), f"f{_name}")
type_callable(abs)(lambda _: lambda a: _vector if a == _vector else None)
lower_builtin(abs, _VectorType)(_lowering(lambda e, a: e.math("fabs", a)))


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _vector(types.float64), _lowering(lambda e, number: e.splat(number, LANES))


def _widened(e: Emitter, lanes: Value, dtype: Any) -> Value:
    if isinstance(dtype, types.Integer):
        return (e.ir.sitofp if dtype.signed else e.ir.uitofp)(lanes, _DOUBLES)
    return e.ir.fpext(lanes, _DOUBLES)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Eight consecutive elements of any real type, as float64."""

    def emit(e: Emitter, source: Value, at: Value) -> Value:
        return _widened(e, e.load(e.data(array, source), at, LANES), array.dtype)

    return _vector(array, types.intp), _lowering(emit)


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """`count` consecutive elements, then zeros. Nothing beyond them is read."""

    def emit(e: Emitter, source: Value, at: Value, wanted: Value) -> Value:
        address = e.address(e.data(array, source), at)
        kind = ir.VectorType(address.type.pointee, LANES)
        places = ir.VectorType(wanted.type, LANES)(list(range(LANES)))
        mask = e.ir.icmp_signed("<", places, e.splat(wanted, LANES))
        name = f"llvm.masked.load.v{LANES}{kind.element.intrinsic_name}.p0"
        return _widened(e, e.call(name, kind, address, I32(1), mask, kind(None)), array.dtype)

    return _vector(array, types.intp, types.intp), _lowering(emit)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write eight elements, rounded to the array's type. Small integers wrap round."""

    def emit(e: Emitter, target: Value, at: Value, lanes: Value) -> None:
        data = e.data(array, target)
        if isinstance(array.dtype, types.Integer):
            whole = e.ir.fptosi(lanes, ir.VectorType(I32, LANES))
            lanes = e.ir.trunc(whole, ir.VectorType(data.type.pointee, LANES))
        elif array.dtype == types.float32:
            lanes = e.ir.fptrunc(lanes, ir.VectorType(F32, LANES))
        e.store(lanes, data, at)

    return types.void(array, types.intp, _vector), _lowering(emit)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding, for numbers or vectors."""
    kind = _vector if a == _vector else types.float64
    return kind(kind, kind, kind), _lowering(lambda e, *arguments: e.math("fma", *arguments))


@intrinsic
def root(_: Any, vector: Any) -> Any:
    return _vector(_vector), _lowering(lambda e, lanes: e.math("sqrt", lanes))


def _chooser(comparison: str) -> Callable[..., Value]:
    return lambda e, a, b: e.ir.select(e.ir.fcmp_ordered(comparison, b, a), b, a)


@intrinsic
def lesser(_: Any, a: Any, b: Any) -> Any:
    """The minimum of each lane. A NaN in `b` is passed over."""
    return _vector(_vector, _vector), _lowering(_chooser("<"))


@intrinsic
def greater(_: Any, a: Any, b: Any) -> Any:
    """The maximum of each lane. A NaN in `b` is passed over."""
    return _vector(_vector, _vector), _lowering(_chooser(">"))


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, in each lane."""

    def emit(e: Emitter, a: Value, b: Value, then: Value, otherwise: Value) -> Value:
        return e.ir.select(e.ir.fcmp_ordered("<", a, b), then, otherwise)

    return _vector(*[_vector] * 4), _lowering(emit)


@intrinsic
def at_most(_: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which `a <= b`."""

    def emit(e: Emitter, a: Value, b: Value) -> Value:
        return e.ir.zext(e.ir.bitcast(e.ir.fcmp_ordered("<=", a, b), ir.IntType(LANES)), I64)

    return types.int64(_vector, _vector), _lowering(emit)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """((v0 + v1) + (v2 + v3)) + ((v4 + v5) + (v6 + v7))."""

    def emit(e: Emitter, lanes: Value) -> Value:
        while lanes.type.count > 1:
            lanes = e.ir.fadd(*e.neighbours(lanes))
        return e.ir.extract_element(lanes, I32(0))

    return types.float64(_vector), _lowering(emit)


@intrinsic
def transpose(_: Any, array: Any, offset: Any) -> Any:
    """Transpose in place the eight by eight float64 that start at this offset."""

    def emit(e: Emitter, target: Value, at: Value) -> None:
        data, count = e.address(e.data(array, target), at), LANES * LANES
        order = [i % LANES * LANES + i // LANES for i in range(count)]
        e.store(e.pick(e.load(data, 0, count), order), data, 0)

    return types.void(array, types.intp), _lowering(emit)


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for an element to be brought into the second-level cache. Any offset is safe."""

    def emit(e: Emitter, source: Value, at: Value) -> None:
        e.prefetch(e.address(e.data(array, source), at), I64(0))

    return types.void(array, types.intp), _lowering(emit)


@intrinsic
def prefetch_lines(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """As `prefetch`, for `count` cache lines from that element on."""

    def emit(e: Emitter, source: Value, at: Value, lines: Value) -> None:
        with cgutils.for_range(e.ir, lines) as loop:
            e.prefetch(e.address(e.data(array, source), at), e.ir.mul(loop.index, I64(64)))

    return types.void(array, types.intp, types.intp), _lowering(emit)
