"""Sets of baskets as bits. A set takes whole vectors of `LANES` words in a flat int64 array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import I64, Emitter, Value
from keenfit.compute.jit import jit_leaf
from keenfit.compute.target import TARGET

LANES = TARGET.bits // 64


@jit_leaf
def words_for(baskets: int) -> int:
    return (baskets + 64 * LANES - 1) // (64 * LANES) * LANES


@intrinsic
def intersect(_: Any, bits: Any, words: Any, first: Any, second: Any, both: Any) -> Any:
    """Make set number `both` the intersection of two others, and give its size."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> Value:
        e, (array, length, *numbers) = Emitter(context, builder), arguments
        e.allow_wide_vectors(TARGET.bits)
        a, b, out = (e.address(e.data(bits, array), e.ir.mul(n, length)) for n in numbers)
        sizes = e.variable(ir.VectorType(I64, LANES)(None))
        with cgutils.for_range_slice(builder, I64(0), length, I64(LANES)) as (at, _):
            shared = e.ir.and_(e.load(a, at, LANES), e.load(b, at, LANES))
            e.store(shared, out, at)
            e.ir.store(e.ir.add(e.ir.load(sizes), e.math("ctpop", shared)), sizes)
        return e.call(f"llvm.vector.reduce.add.v{LANES}i64", I64, e.ir.load(sizes))

    return types.int64(bits, *[types.int64] * 4), emit
