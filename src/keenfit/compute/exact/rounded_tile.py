"""The register tile for sums of products in plain float64, on the panels of `product_tile`."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import F64, I64, Emitter, Value
from keenfit.compute.exact.product_tile import DEPTH, SHORT, TALL
from keenfit.compute.target import TARGET
from keenfit.compute.vector import LANES

WIDE = 3 if TARGET.bits == 512 else 1  # a tile's panels, at most
UNROLL = 1 if TARGET.bits == 512 else 4  # rows in a step: it must outweigh working out a prefetch
_LINES = DEPTH // 8  # cache lines in a RUN
FINE = 2**16  # parts into which a line is divided, to set the pace of asking for them


@intrinsic
def add_rounded_products(
    _: Any,
    panels: Any,
    sums: Any,
    i: Any,
    j: Any,
    rows: Any,
    width: Any,
    depth: Any,
    source: Any,
    ahead: Any,
    gap: Any,
    asked: Any,
    pace: Any,
) -> Any:
    """Add to `sums[i : i + rows, j : j + width * LANES]` the products of those columns.

    `panels` is (size / LANES, DEPTH, LANES), `rows` is SHORT or TALL, and `depth` is a multiple of
    UNROLL.

    Meanwhile `source` is asked into the cache, in runs that are `gap` apart from `ahead` on.
    `asked` FINE parts of a line have been already, and each row adds `pace` more: in a burst,
    they would stall the sums.
    """

    def emit(context: Any, b: Any, signature: Any, arguments: list[Value]) -> None:
        e = Emitter(context, b)
        e.allow_wide_vectors(TARGET.bits)
        data, totals = map(e.data, signature.args[:2], arguments[:2])
        row, column, height, width, depth = arguments[2:7]
        upcoming, gap = e.address(e.data(source, arguments[7]), arguments[8]), arguments[9]
        asked, pace = arguments[10:]
        size = b.extract_value(context.make_array(sums)(context, b, arguments[1]).shape, 1)
        lane = b.urem(row, I64(LANES))
        left = e.address(data, b.add(b.mul(b.sub(row, lane), I64(DEPTH)), lane))
        right = e.address(data, b.mul(column, I64(DEPTH)))

        def accumulate(count: int, vectors: int) -> None:
            homes = [
                e.address(totals, b.add(b.mul(b.add(row, I64(r)), size), column))
                for r in range(count)
            ]
            for home in homes:
                for v in range(vectors):
                    e.prefetch(home, I64(8 * LANES * v))
            zero = e.splat(F64(0.0), LANES)
            slots = [[e.variable(zero) for _ in range(vectors)] for _ in homes]
            with cgutils.for_range_slice(b, I64(0), depth, I64(UNROLL)) as (first, _):
                line = b.udiv(b.add(asked, b.mul(first, pace)), I64(FINE))
                run = e.address(upcoming, b.mul(b.udiv(line, I64(_LINES)), gap))
                e.prefetch(run, b.mul(b.urem(line, I64(_LINES)), I64(64)))
                lefts, rights = (
                    e.address(side, b.mul(first, I64(LANES))) for side in (left, right)
                )
                for k in range(UNROLL):
                    ys = [e.load(rights, (v * DEPTH + k) * LANES, LANES) for v in range(vectors)]
                    for r, own in enumerate(slots):
                        x = e.broadcast(lefts, k * LANES + r, LANES)
                        for slot, y in zip(own, ys, strict=True):
                            b.store(e.math("fmuladd", x, y, b.load(slot)), slot)
            for home, own in zip(homes, slots, strict=True):
                for v, slot in enumerate(own):
                    e.store(b.fadd(e.load(home, v * LANES, LANES), b.load(slot)), home, v * LANES)

        for count in sorted({SHORT, TALL}):
            for vectors in range(1, WIDE + 1):
                shape = b.icmp_signed("==", height, I64(count))
                with b.if_then(b.and_(shape, b.icmp_signed("==", width, I64(vectors)))):
                    accumulate(count, vectors)

    at = types.intp
    return types.void(panels, sums, at, at, at, at, at, source, at, at, at, at), emit
