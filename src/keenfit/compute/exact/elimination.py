"""Gaussian elimination on a Gram matrix, G = L D L', taking its columns in order.

A column that the earlier ones explain, to within the noise that they carry, is set aside. Any
later column can then be *expressed* by the kept ones: that is its least-squares regression on them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keenfit.compute.exact.extended import Extended, add_multiple, divide
from keenfit.compute.jit import jit, jit_part
from keenfit.compute.threads import checkpoint, run_all, spans

_PANEL = 32  # rows that are brought up to date while an earlier row is in cache
_WORTH_THREADS = 2**21  # multiply-adds in a panel


@dataclass(frozen=True)
class Elimination:
    table: np.ndarray  # pairs: L below the diagonal, D L' on and above it
    kept: np.ndarray  # for each pivot column, False if it was set aside

    @classmethod
    def of(cls, gram: Extended, noise: np.ndarray, n_jobs: int | None = None) -> Self:
        """Eliminate the first `len(noise)` columns. `noise[j]` is the length of j's error."""
        table, kept = np.array(gram.pairs, order="C"), np.zeros(len(noise), np.bool_)
        squares = table.diagonal().real[: len(noise)].copy()
        # Expressing a column doubles its cost, so only a small remainder is examined.
        worst = np.max(noise * noise / np.where(squares > 0, squares, np.inf), initial=0.0)
        suspect = squares * max(1e-12, 1e4 * worst)
        for panel in spans(len(table), _PANEL):
            checkpoint()
            _catch_up(table, kept, panel, n_jobs)
            _finish(table, kept, noise, suspect, panel.start, panel.stop)
        return cls(table, kept)

    def express(self, columns: np.ndarray) -> Extended:
        """A row for each of `columns`: its coefficients on the kept columns before it."""
        return self.substitute(self.multipliers(columns))

    def substitute(self, rows: Extended) -> Extended:
        """Solve x L = row, for each row."""
        result = np.array(rows.pairs, order="C")
        for part in spans(len(result), 2**27 // (1 + result.shape[1] ** 2)):
            _substitute_rows(self.table, result[part])
        return Extended(result)

    def forward(self, rows: Extended) -> Extended:
        """Solve L x = row, for each row."""
        result = np.array(rows.pairs.T, order="C")
        _forward(self.table, result)
        return Extended(result.T)

    def multipliers(self, columns: np.ndarray) -> Extended:
        """Those rows of L, without its diagonal of ones."""
        pivots = len(self.kept)
        return Extended(
            np.where(np.arange(pivots) < columns[:, None], self.table[columns, :pivots], 0)
        )

    @property
    def remainders(self) -> Extended:
        """Each column's squared length, less the part that earlier pivots explain."""
        return Extended(self.table.diagonal())


def _catch_up(table: np.ndarray, kept: np.ndarray, panel: slice, n_jobs: int | None) -> None:
    """Reduce a panel's rows by the pivots of all earlier panels."""
    pivots = min(panel.start, len(kept))

    def reduce_rows(top: int) -> None:
        _reduce(table, kept, 0, pivots, top, min(top + 8, panel.stop))

    if pivots:
        large = pivots * (len(table) - panel.start) * _PANEL >= _WORTH_THREADS
        run_all(reduce_rows, range(panel.start, panel.stop, 8), n_jobs if large else 1)


@jit
def _reduce(
    table: np.ndarray, kept: np.ndarray, first_pivot: int, stop_pivot: int, top: int, bottom: int
) -> None:
    """Subtract from rows `top:bottom` their multiples of the finished rows of those pivots."""
    for i in range(first_pivot, stop_pivot):
        for j in range(top, bottom):
            table[j, i] = divide(table[i, j], table[i, i]) if kept[i] else 0j
            if table[j, i] != 0:
                add_multiple(table[j, j:], -table[j, i], table[i, j:])


@jit_part
def _substitute(table: np.ndarray, row: np.ndarray) -> None:
    for i in range(len(row) - 1, 0, -1):
        if row[i] != 0:
            add_multiple(row[:i], -row[i], table[i])


@jit
def _substitute_rows(table: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(rows)):
        _substitute(table, rows[i])


@jit
def _forward(table: np.ndarray, columns: np.ndarray) -> None:
    for i in range(len(columns)):
        for k in range(i):
            add_multiple(columns[i], -table[i, k], columns[k])


@jit
def _finish(
    table: np.ndarray,
    kept: np.ndarray,
    noise: np.ndarray,
    suspect: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    """Reduce a panel's rows by each other, and decide which to keep."""
    coefficients = np.empty(len(kept), np.complex128)
    for j in range(top, min(bottom, len(kept))):
        tolerance = noise[j]
        if tolerance * tolerance < table[j, j].real <= suspect[j]:
            for i in range(j):
                coefficients[i] = table[j, i]
            _substitute(table, coefficients[:j])
            for i in range(j):
                tolerance += abs(coefficients[i].real) * noise[i]
        kept[j] = table[j, j].real > tolerance * tolerance
        _reduce(table, kept, j, j + 1, j + 1, bottom)
