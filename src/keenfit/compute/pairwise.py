"""Every distance between two sets of rows, from their differences, so no offset costs digits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from keenfit.compute.emit import F64, I64, Emitter, Value
from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.target import TARGET
from keenfit.compute.threads import run_all, spans
from keenfit.compute.vector import LANES

WIDTH = 2 * LANES  # rows in a panel

_AT_ONCE = 4 if TARGET.bits == 512 else 2  # queries: the sums of more would not fit in registers
_TASK_WORK = 2**25  # columns compared


def as_panels(rows: np.ndarray) -> np.ndarray:
    """Shape (panels, columns, WIDTH), float64. Rows of zeros fill the last panel."""
    whole, left = divmod(len(rows), WIDTH)
    panels = np.zeros((whole + bool(left), rows.shape[1], WIDTH))
    by_row = panels.transpose(0, 2, 1)
    by_row[:whole] = rows[: whole * WIDTH].reshape(whole, WIDTH, rows.shape[1])
    by_row[whole:, :left] = rows[whole * WIDTH :]
    return panels


def _emit_squares(e: Emitter, columns: Value, panel: Value, *pointers: Value) -> Value:
    """`pointers` are to each query, and then to where its squares go."""
    queries, outs = pointers[:_AT_ONCE], pointers[_AT_ONCE:]
    sums = [e.variable(ir.VectorType(F64, WIDTH)(None)) for _ in queries]
    with e.tile_loop(columns) as k:
        line = e.load(panel, e.ir.mul(k, I64(WIDTH)), WIDTH)
        for query, slot in zip(queries, sums, strict=True):
            gaps = e.ir.fsub(line, e.broadcast(query, k, WIDTH))
            e.ir.store(e.math("fma", gaps, gaps, e.ir.load(slot)), slot)
    for slot, out in zip(sums, outs, strict=True):
        e.store(e.ir.load(slot), out, 0)
    return I64(0)


@intrinsic
def _squares_tile(_: Any, queries: Any, panel: Any, out: Any, first: Any, column: Any) -> Any:
    """Fill `out[first : first + _AT_ONCE, column : column + WIDTH]`, as far as it has rows."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        e = Emitter(context, builder)
        own, lines, squares = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args[:3], arguments, strict=False)
        )
        (count, columns), (_, width) = (
            cgutils.unpack_tuple(builder, a.shape) for a in (own, squares)
        )
        last, target = builder.sub(count, I64(1)), e.address(squares.data, arguments[4])
        rows = [e.math("smin", builder.add(arguments[3], I64(i)), last) for i in range(_AT_ONCE)]
        sources = [e.address(own.data, builder.mul(row, columns)) for row in rows]
        targets = [e.address(target, builder.mul(row, width)) for row in rows]
        e.apart(_emit_squares, columns, lines.data, *sources, *targets)

    return types.void(queries, panel, out, types.intp, types.intp), emit


@jit_leaf
def fill_squares(queries: np.ndarray, panels: np.ndarray, out: np.ndarray) -> None:
    """out[i, j] = |queries[i] - row j|². All are C-contiguous; `out` has room for whole panels."""
    for panel in range(len(panels)):
        for i in range(0, len(queries), _AT_ONCE):
            _squares_tile(queries, panels[panel], out, i, panel * WIDTH)


@jit
def _fill_distances(queries: np.ndarray, panels: np.ndarray, out: np.ndarray) -> None:
    squares = np.empty((len(queries), len(panels) * WIDTH))
    fill_squares(queries, panels, squares)
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = np.sqrt(squares[i, j])


def distances_to(
    panels: np.ndarray, count: int, queries: np.ndarray, n_jobs: int | None = None
) -> np.ndarray:
    """The Euclidean distance from each query to each of the `count` rows in `panels`.

    >>> distances_to(as_panels(np.array([[0, 0], [3, 4]])), 2, np.array([[3, 0]]))
    array([[3., 4.]])
    """
    out = np.empty((len(queries), count))

    def fill(span: slice) -> None:
        own = np.require(queries[span], np.float64, ["C", "A"])
        _fill_distances(frozen(own), panels, out[span])

    step = 4 * max(4, _TASK_WORK // (4 * len(panels) * WIDTH * (panels.shape[1] + 64)))
    run_all(fill, spans(len(queries), step), n_jobs)
    return out
