"""A byte tile whose sums wrap round at 2**16. On AVX2 it has twice the rate of the exact one.

A word holds four codes of at most TOP, and has two 16-bit *halves*: one sums the columns 4i and
4i + 1, and the other the rest. Queries are unsigned and rows signed, as TOP / 2 - x, so the two
products that `pmaddubsw` adds never saturate. With the last line of each operand as its start, a
half sums, modulo 2**16,

    H = floor(|x|² / 2) + q . (TOP / 2 - x) + ceil(|q|² / 2) - sum(q) TOP / 2

over its own columns. That is a whole number within 1/2 of |q - x|² / 2, so it is not negative, and
wrapping can only lower it. The score is the sum of both halves, each less 2**15, and so

    |q - x|²  >=  2 score + OFFSET.

A pair whose sum wraps may pass in vain, but no near pair is lost.
"""

import numpy as np
from llvmlite import ir
from numba import types

from keenfit.compute.emit import I8, I16, I32, I64, Emitter, Value
from keenfit.compute.jit import jit_leaf
from keenfit.compute.target import TARGET
from keenfit.compute.tiles.tile import ROWS, VECTORS, emit_sums, load_line

HAS_WRAPPING = TARGET.name == "avx2"
WRAPPING, WRAPPING_WORD = np.dtype(np.uint32), types.uint32  # words of this type choose this tile
TOP = 180
OFFSET = 2**17 - 2

_LANES = TARGET.bits // 32


@jit_leaf
def start_word(codes: np.ndarray, row: np.uintp, as_row: bool) -> int:
    """The last word of a row's or a query's code."""
    word = 0
    for half in range(2):
        square = total = np.int32(0)
        for k in range(codes.shape[1]):
            code = np.int32(codes[row, k] if k >> 1 & 1 == half else 0)
            square, total = np.int32(square + code * code), np.int32(total + code)
        start = square // 2 - 2**15 if as_row else (square + 1) // 2 - TOP // 2 * total
        word |= (int(start) & 0xFFFF) << 16 * half
    return word


def _add_halves(e: Emitter, a: Value, b: Value) -> Value:
    return e.view(e.ir.add(e.view(a, I16), e.view(b, I16)), I32)


def _step(e: Emitter, total: Value, row: Value, column: Value) -> Value:
    halves = ir.VectorType(I16, 2 * _LANES)
    products = e.call("llvm.x86.avx2.pmadd.ub.sw", halves, e.view(row, I8), e.view(column, I8))
    return _add_halves(e, total, products)


def _joined(e: Emitter, sums: Value) -> Value:
    halves = e.view(sums, I16)
    return e.call("llvm.x86.avx2.pmadd.wd", sums.type, halves, halves.type([1] * 2 * _LANES))


def emit_wrapped_sums(e: Emitter, strip: Value, panel: Value, depth: Value) -> list[list[Value]]:
    """The scores of `strip` (depth, ROWS) against `panel` (depth, width)."""
    last = e.ir.sub(depth, I64(1))
    own = e.address(strip, e.ir.mul(last, I64(ROWS)))
    line = load_line(e, e.address(panel, e.ir.mul(last, I64(VECTORS * _LANES))), _LANES)
    starts = [[_add_halves(e, e.broadcast(own, i, _LANES), x) for x in line] for i in range(ROWS)]
    tile = emit_sums(e, _step, [strip, None, last], panel, starts)
    return [[_joined(e, sums) for sums in row] for row in tile]
