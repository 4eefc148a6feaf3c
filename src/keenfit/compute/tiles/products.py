"""Matrix products for kernels to call, on operands that are already in the cache.

BLAS packs its operands first, which costs as much as the product when one of them has few rows.
These read C-contiguous float32 or float64 matrices in place. Each works through `out` in tiles of
up to ROWS rows by VECTORS registers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import I32, I64, Emitter, Value
from keenfit.compute.jit import jit_part
from keenfit.compute.target import TARGET
from keenfit.compute.tiles.tile import ROWS, VECTORS

_REGISTER = TARGET.bits // 8  # bytes


def _emit_lane_sums(e: Emitter, vectors: list[Value]) -> Value:
    """One vector whose lane j is the sum of the lanes of `vectors[j]`."""
    count = len(vectors)
    while len(vectors) > 1:
        lanes = vectors[0].type.count
        both = ir.VectorType(I32, 2 * lanes)(list(range(2 * lanes)))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [e.ir.fadd(*e.neighbours(e.ir.shuffle_vector(a, b, both))) for a, b in pairs]
    sums = vectors[0]
    while sums.type.count > count:
        sums = e.ir.fadd(*e.neighbours(sums))
    return sums


def _tile(transposed: bool) -> Any:
    """The intrinsic that adds to `height` rows of `out`, from `out[i, j]` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        e = Emitter(context, builder)
        e.allow_wide_vectors(TARGET.bits)
        i, j, height = arguments[3:]
        out, a, b = map(e.data, signature.args[:3], arguments[:3])
        width, depth = (
            builder.extract_value(context.make_array(kind)(context, builder, array).shape, 1)
            for kind, array in zip(signature.args[:2], arguments[:2], strict=True)
        )
        lanes = TARGET.bits // signature.args[0].dtype.bitwidth
        zero = ir.VectorType(out.type.pointee, lanes)(None)
        out = e.address(out, builder.add(builder.mul(i, width), j))
        a = e.address(a, builder.mul(i, depth))
        b = e.address(b, builder.mul(j, depth) if transposed else j)

        def line(base: Value, number: Value | int, length: Value) -> Value:
            number = I64(number) if isinstance(number, int) else number
            return e.address(base, builder.mul(number, length))

        def emit_rows(rows: int) -> None:
            sums = [[e.variable(zero) for _ in range(VECTORS)] for _ in range(rows)]
            steps = builder.udiv(depth, I64(lanes)) if transposed else depth
            with cgutils.for_range(builder, steps) as loop:
                if transposed:
                    at, read = builder.mul(loop.index, I64(lanes)), e.load
                    rights = [e.load(line(b, v, depth), at, lanes) for v in range(VECTORS)]
                else:
                    at, read = loop.index, e.broadcast
                    rights = [e.load(line(b, at, width), v * lanes, lanes) for v in range(VECTORS)]
                for row, slots in enumerate(sums):
                    left = read(line(a, row, depth), at, lanes)
                    for slot, right in zip(slots, rights, strict=True):
                        builder.store(e.math("fmuladd", left, right, builder.load(slot)), slot)
            for row, slots in enumerate(sums):
                target, parts = line(out, row, width), [builder.load(slot) for slot in slots]
                for v, part in enumerate(_joined(e, parts, lanes) if transposed else parts):
                    count = part.type.count
                    e.store(builder.fadd(e.load(target, v * count, count), part), target, v * count)

        for rows in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", height, I64(rows))):
                emit_rows(rows)

    @intrinsic
    def tile(_: Any, out: Any, a: Any, b: Any, i: Any, j: Any, height: Any) -> Any:
        return types.void(out, a, b, *[types.intp] * 3), emit

    return tile


def _joined(e: Emitter, vectors: list[Value], lanes: int) -> list[Value]:
    """The vectors' lane sums, side by side in as few vectors as hold them."""
    return [_emit_lane_sums(e, vectors[at : at + lanes]) for at in range(0, len(vectors), lanes)]


_product_tile, _dots_tile = _tile(transposed=False), _tile(transposed=True)


@jit_part
def add_product(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """out += a @ b. The columns of `b` must be a multiple of `tile.panel_width`."""
    rows, strips = len(a), -(-len(a) // ROWS)
    for j in range(0, out.shape[1], VECTORS * _REGISTER // out.itemsize):
        for strip in range(strips):
            first = rows * strip // strips
            _product_tile(out, a, b, first, j, rows * (strip + 1) // strips - first)


@jit_part
def add_dots(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """out += a @ b.T. The rows of `b` must be a multiple of VECTORS, and fill whole registers."""
    rows, strips = len(a), -(-len(a) // ROWS)
    for j in range(0, len(b), VECTORS):
        for strip in range(strips):
            first = rows * strip // strips
            _dots_tile(out, a, b, first, j, rows * (strip + 1) // strips - first)
