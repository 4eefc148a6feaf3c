"""The register tile for sums of products that lose nothing to rounding.

Each running sum starts at an *anchor*, four times a bound on all its partial sums. It then stays
within a factor of two of the anchor, so `before - after` is exact, and a second fused multiply-add
recovers what the first one rounded off. A product costs four operations:

    after = fma(a, b, before);   lost += fma(a, b, before - after)
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import F64, I64, Emitter, Value
from keenfit.compute.target import TARGET
from keenfit.compute.vector import LANES

DEPTH = 128  # data rows in a panel, which is (DEPTH, LANES)
RUN = 8 * DEPTH  # bytes in a column of that many rows
SHORT, TALL = 4, 8 if TARGET.bits == 512 else 4  # a tile's rows: more hide more of the latency
TILE_COLUMNS = TARGET.bits // 64


def _add_into(e: Emitter, high_at: Value, low_at: Value, high: Value, low: Value) -> None:
    """Add a pair of vectors to the pair in memory, keeping the rounding error of the high parts."""
    b, old = e.ir, e.load(high_at, 0, TILE_COLUMNS)
    new = b.fadd(old, high)
    taken = b.fsub(new, old)
    error = b.fadd(b.fsub(old, b.fsub(new, taken)), b.fsub(high, taken))
    e.store(new, high_at, 0)
    e.store(b.fadd(e.load(low_at, 0, TILE_COLUMNS), b.fadd(error, low)), low_at, 0)


@intrinsic
def add_products(
    _: Any,
    panels: Any,
    lengths: Any,
    sums: Any,
    i: Any,
    j: Any,
    rows: Any,
    depth: Any,
    split: Any,
    source: Any,
    ahead: Any,
    gap: Any,
) -> Any:
    """Add to `sums[:, i : i + rows, j : j + TILE_COLUMNS]` the products of those columns.

    `sums` is (2, size, size): high parts, then low parts. `panels` is (planes, size / LANES, DEPTH,
    LANES). If `split`, its planes are the high and low parts of the right operand and then of the
    left; if not, plane 0 is both operands. `lengths[i] * lengths[j]` must bound the partial sums.
    `rows` is SHORT or, if not `split`, TALL.

    Meanwhile RUN bytes from `source[ahead]`, and as many from `source[ahead + gap]`, are asked into
    the cache: spread over this loop, the wait for memory costs nothing.
    """

    def emit(context: Any, b: Any, signature: Any, arguments: list[Value]) -> None:
        e = Emitter(context, b)
        e.allow_wide_vectors(TARGET.bits)
        data, norms, totals = map(e.data, signature.args[:3], arguments[:3])
        row, column, height, depth, split = arguments[3:8]
        upcoming, gap = e.address(e.data(source, arguments[8]), arguments[9]), arguments[10]
        size = b.extract_value(context.make_array(lengths)(context, b, arguments[1]).shape, 0)

        def column_at(plane: int, index: Value) -> Value:
            lane = b.urem(index, I64(LANES))
            first = b.add(b.mul(size, I64(plane)), b.sub(index, lane))
            return e.address(data, b.add(b.mul(first, I64(DEPTH)), lane))

        def accumulate(count: int, has_low_parts: bool) -> None:
            bounds = b.fmul(e.load(norms, column, TILE_COLUMNS), e.splat(F64(4.0), TILE_COLUMNS))
            anchors = [
                b.fmul(e.broadcast(e.address(norms, row), r, TILE_COLUMNS), bounds)
                for r in range(count)
            ]
            highs = [e.variable(anchor) for anchor in anchors]
            lows = [e.variable(bounds.type(None)) for _ in anchors]
            right, right_low = column_at(0, column), column_at(1, column)
            left, left_low = column_at(2 if has_low_parts else 0, row), column_at(3, row)
            with cgutils.for_range(b, depth) as loop:
                at = b.mul(loop.index, I64(LANES))
                run = e.address(upcoming, b.mul(b.and_(loop.index, I64(1)), gap))
                e.prefetch(run, b.mul(loop.index, I64(RUN // DEPTH)))
                y = e.load(right, at, TILE_COLUMNS)
                for r, (high, low) in enumerate(zip(highs, lows, strict=True)):
                    x, before = e.broadcast(e.address(left, at), r, TILE_COLUMNS), b.load(high)
                    after = e.math("fma", x, y, before)
                    lost = e.math("fma", x, y, b.fsub(before, after))
                    if has_low_parts:
                        x_low = e.broadcast(e.address(left_low, at), r, TILE_COLUMNS)
                        lost = e.math("fma", x, e.load(right_low, at, TILE_COLUMNS), lost)
                        lost = e.math("fma", x_low, y, lost)
                    b.store(after, high)
                    b.store(b.fadd(b.load(low), lost), low)
            for r, (high, low, anchor) in enumerate(zip(highs, lows, anchors, strict=True)):
                high_at = e.address(totals, b.add(b.mul(b.add(row, I64(r)), size), column))
                low_at = e.address(high_at, b.mul(size, size))
                _add_into(e, high_at, low_at, b.fsub(b.load(high), anchor), b.load(low))

        with b.if_then(split):
            accumulate(SHORT, True)
        for count in sorted({SHORT, TALL}):
            with b.if_then(b.and_(b.not_(split), b.icmp_signed("==", height, I64(count)))):
                accumulate(count, False)

    at = types.intp
    return types.void(panels, lengths, sums, at, at, at, at, types.boolean, source, at, at), emit
