"""How any piece of a file becomes a part of its table: the names, types and rows of the whole."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple, Protocol, Self

import polars as pl

from keenfit.data.columns.decision import Evidence, Typing, cells_of, decide, examine
from keenfit.data.columns.evidence import Cells, Style
from keenfit.data.columns.names import blank_columns, column_names
from keenfit.data.options import ReadOptions
from keenfit.data.table import Table
from keenfit.data.text.edges import Stages, narrowed

ALL_LINES = range(1 << 62)


class Piece(Protocol):
    """Where some rows are. It is small, and can be sent to another process."""

    def read(self, dtypes: dict[int, Any], lines: range) -> Table:
        """The rows on these lines, untyped. `dtypes` says what is expected of some columns."""


class Survey(NamedTuple):
    """What some parts show: their rows, their `blank` columns, and each column's evidence."""

    counts: list[int]
    blank: frozenset[int]
    evidence: list[Evidence]

    def merge(self, later: Survey) -> Survey:
        self.counts.extend(later.counts)
        evidence = list(map(Evidence.merge, self.evidence, later.evidence))
        return Survey(self.counts, self.blank & later.blank, evidence)

    @staticmethod
    def merged(surveys: Iterable[Survey]) -> Survey:
        return reduce(Survey.merge, surveys)


@dataclass(frozen=True)
class Plan:
    """`header` has a name, perhaps empty, for each column of the file, and `names` has the table's
    name for those that it keeps. Only delimited text `has_edges`: blank columns, units or totals.
    """

    header: Sequence[str] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    usual: str | None = "."  # the decimal mark
    has_edges: bool = False
    lines: range = ALL_LINES
    left_out: dict[str, int] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    styles: dict[int, Style] = field(default_factory=dict)
    typing: Typing | None = None

    def raw(self, piece: Piece) -> Table:
        dtypes: dict[int, Any] = {}
        if self.typing:
            dtypes = {j: self.typing.readings[name].dtype for j, name in self.names.items()}
        return piece.read(dtypes | dict.fromkeys(self.styles, pl.String), self.lines)

    def load(self, piece: Piece) -> Table:
        raw = self.raw(piece)
        return self._typed(raw, cells_of(raw.frame, self.options))

    def stages(self, piece: Piece) -> Stages:
        raw = self.raw(piece)
        frame = pl.DataFrame({name: raw.frame.to_series(j) for j, name in self.names.items()})
        return replace(raw, frame=frame), self._typed(raw, cells_of(raw.frame, self.options))

    def survey(self, piece: Piece) -> Survey:
        raw = self.raw(piece)
        return self._survey(raw, cells_of(raw.frame, self.options))

    def survey_and_load(self, piece: Piece) -> tuple[Survey, Table]:
        raw = self.raw(piece)
        columns = cells_of(raw.frame, self.options)
        return self._survey(raw, columns), self._typed(raw, columns)

    def revised(self, survey: Survey) -> tuple[Self, bool]:
        """The plan that a survey under this one calls for, and whether it needs no other."""
        names = column_names(self.header, survey.blank) if self.has_edges else self.names
        styles = {j: style for j in names if (style := survey.evidence[j].glance.style())}
        if names != self.names or not styles.items() <= self.styles.items():
            return replace(self, names=names, styles=self.styles | styles, typing=None), False
        typing = decide({name: survey.evidence[j] for j, name in names.items()}, self.usual)
        return replace(self, typing=typing), True

    def leaving_out(self, left_out: dict[str, int]) -> Self:
        lines = narrowed(self.lines, left_out)
        return replace(self, lines=lines, left_out=left_out, styles={}, typing=None)

    def reads_as(self, other: Plan) -> bool:
        return (self.names, self.typing, self.lines) == (other.names, other.typing, other.lines)

    def _survey(self, raw: Table, columns: list[Cells]) -> Survey:
        places = range(len(columns))
        names, styles = [self.names.get(j, "") for j in places], list(map(self.styles.get, places))
        evidence = examine(columns, names, self.options, self.usual, raw.place, styles)
        return Survey([len(raw.frame)], blank_columns(raw.frame, self.header), evidence)

    def _typed(self, raw: Table, columns: list[Cells]) -> Table:
        assert self.typing is not None
        typed = self.typing.applied([columns[j] for j in self.names], self.options)
        return replace(raw, left_out=self.left_out, **typed)
