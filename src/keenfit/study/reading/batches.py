"""New data as batches of coded rows, one for each part. What fits in memory is one batch."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from keenfit.errors import KeenfitWarning
from keenfit.prepare.coding import only_strays
from keenfit.report.results import Finding
from keenfit.study.catalogue import REGRESSION
from keenfit.study.reading.reading_notes import (
    about_missing_targets,
    about_passed_over,
    about_strays,
)
from keenfit.study.reading.target import read_target
lazy from keenfit.data.table import Strays, merged_strays


class Remarks(NamedTuple):
    """What there is to say of the reading of some rows. `empty` columns had no value in them."""

    rows: int = 0
    without_target: int = 0
    strays: Sequence[Strays] = ()
    empty: frozenset[str] = frozenset()

    @classmethod
    def of(cls, names: Sequence[str], X: np.ndarray, strays: Sequence[Strays]) -> Remarks:
        """Of rows that have the codes X for these columns."""
        empty = compress(names, np.isnan(np.fmax.reduce(X))) if X.size else ()
        return cls(len(X), 0, strays, frozenset(empty))

    def checked_strays(self, columns: Sequence[str]) -> list[Strays]:
        """In the order of the columns. One that has only words for numbers is refused."""
        strays = sorted(self.strays, key=lambda found: columns.index(found.column))
        for found in strays:
            if found.column in self.empty:
                raise only_strays(found)
        return strays

    def merge(self, later: Remarks) -> Remarks:
        if not self.rows:
            return later
        return Remarks(
            self.rows + later.rows,
            self.without_target + later.without_target,
            merged_strays([*self.strays, *later.strays]),
            self.empty & later.empty,
        )


class Batch(NamedTuple):
    """Coded rows, their targets if wanted, and the columns to be `shown` beside predictions."""

    X: np.ndarray
    y: Any
    shown: dict[str, np.ndarray]
    remarks: Remarks


@dataclass(eq=False)
class Batches:
    """`parts` are those of a table or of images, and `code` makes a batch of one, or None.

    `columns` are the table's inputs, and then its `target` if that is wanted. `notes` has the
    findings of the last pass.
    """

    source: str
    parts: Any
    code: Callable[[Any], Batch | None]
    columns: Sequence[str] = ()
    target: str | None = None
    notes: list[Finding] = field(default_factory=list)

    @property
    def is_streamed(self) -> bool:
        return bool(self.parts.is_streamed)

    @property
    def count(self) -> int:
        return len(self.parts.pieces if self.columns else self.parts.loaders)

    def run[Result](self, job: Callable[[Batches], Result]) -> Result:
        """Do a job that makes a pass. It starts again if the types of the first rows misled it."""
        if not self.columns:
            return job(self)
        return self.parts.settled_by(lambda parts: job(replace(self, parts=parts)))[1]

    def each[Result](
        self, function: Callable[[Batch], Result], label: str = "Reading"
    ) -> Iterator[Result]:
        """One pass: the function of each batch that has rows, in order."""
        whole = Remarks()
        for remarks, results in self.parts.each(partial(_on_batch, self.code, function), label):
            whole = whole.merge(remarks) if remarks.rows else whole
            yield from results
        self.notes = list(self._notes(whole)) if self.columns else []

    def warn(self) -> None:
        for note in self.notes:
            warnings.warn(note.message, KeenfitWarning, stacklevel=2)

    def _notes(self, whole: Remarks) -> Iterator[Finding]:
        strays = whole.checked_strays(self.columns)
        if self.target and whole.without_target == whole.rows:
            read_target(self.parts.head, self.target, REGRESSION)  # says so
        yield from about_passed_over(self.parts.head)
        yield from about_strays(strays)
        yield from about_missing_targets(whole.without_target, self.target)


def _on_batch[Result](
    code: Callable[[Any], Batch | None], function: Callable[[Batch], Result], part: Any
) -> tuple[Remarks, list[Result]]:
    if (batch := code(part)) is None:
        return Remarks(), []
    return batch.remarks, [function(batch)] if len(batch.X) else []
