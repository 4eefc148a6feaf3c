"""A table in parts that load on their own, and together are the table that is read whole.

Types are judged on all rows. They are first guessed from the first part; a pass then gathers the
evidence of every part, and may do a job's own work meanwhile, in the hope that the guess holds.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

from keenfit.compute.threads import ordered_map
from keenfit.data.passes import Mapper, in_order
from keenfit.data.plan import Piece, Plan, Survey
from keenfit.data.table import Table
from keenfit.data.text.edges import Stages, left_out_lines
from keenfit.errors import InputError


class _WrongGuess(Exception):
    """Ends a job that has been working on types which turned out to be wrong."""


@dataclass(eq=False)
class TableParts:
    """A table's `pieces`, and the `plan` by which they become parts. Without pieces it is `whole`.

    `mapper(function, tasks)` gives the results in order, from threads or from other machines.
    `counts` has the rows in each part, once the plan is settled.
    """

    pieces: Sequence[Piece]
    plan: Plan
    mapper: Mapper = ordered_map
    counts: list[int] | None = None
    whole: Table | None = field(default=None, repr=False)

    @classmethod
    def of(cls, table: Table) -> Self:
        """A table in memory, as one part."""
        return cls((), Plan(), counts=[len(table.frame)], whole=table)

    @classmethod
    def guessed(cls, pieces: Sequence[Piece], plan: Plan, mapper: Mapper) -> Self:
        parts = cls(pieces, plan, mapper)
        first = cls([parts._edge(pieces)], plan)
        with suppress(InputError):  # later rows may leave no doubt
            first._type()
            return cls(pieces, first.plan, mapper)
        return parts.settled()

    @property
    def is_streamed(self) -> bool:
        return self.whole is None

    @cached_property
    def head(self) -> Table:
        """The first part that has rows."""
        if self.whole:
            return self.whole
        filled = (table for table in map(self.plan.load, self.pieces) if len(table.frame))
        return next(filled, None) or self.plan.load(self.pieces[0])

    @property
    def rows(self) -> int:
        return sum(self.settled().counts or ())

    @property
    def loaders(self) -> list[Callable[[], Table]]:
        if self.whole:
            return [partial(replace, self.whole)]
        return [partial(self.settled().plan.load, piece) for piece in self.pieces]

    def each[Result](
        self, function: Callable[[Table], Result], label: str = "Reading"
    ) -> Iterator[Result]:
        """One pass: the function of each part, in order. A part may have no rows."""
        if self.whole:
            yield function(self.whole)
        else:
            yield from self.settled()._pass(partial(_on_part, self.plan, function), label)

    def settled(self) -> Self:
        """These parts, with the types that all the rows bear out."""
        if self.counts is None:
            self._settle()
        return self

    def settled_by[Result](self, job: Callable[[TableParts], Result]) -> tuple[Self, Result]:
        """Do a job whose first pass also checks the guess. If that was wrong, do it again."""
        if self.counts is None:
            guess = self.plan
            try:
                result = job(_Trial(self.pieces, guess, self.mapper, settling=self))
                if self.settled().plan.reads_as(guess):
                    return self, result
            except InputError:
                if self.counts is not None or self.settled().plan.reads_as(guess):
                    raise
            except _WrongGuess:
                pass
        return self, job(self)

    def _settle(self, survey: Survey | None = None) -> None:
        counts = self._type(survey)
        if self.plan.has_edges:
            edges = self._edge(self.pieces), self._edge(self.pieces[::-1])
            first, last = map(self.plan.stages, edges)
            if left_out := left_out_lines(first, last, sum(counts), self._each_stages):
                self.plan = self.plan.leaving_out(left_out)
                counts = self._type()
        self.counts = counts
        vars(self).pop("head", None)

    def _type(self, survey: Survey | None = None) -> list[int]:
        """Pass over the rows until the evidence was gathered in the way that it calls for."""
        while True:
            survey = survey or Survey.merged(self._pass(self.plan.survey, "Checking types"))
            self.plan, is_final = self.plan.revised(survey)
            if is_final:
                return survey.counts
            survey = None

    def _each_stages[Result](self, function: Callable[[Stages], Result]) -> Iterator[Result]:
        return self._pass(partial(_on_stages, self.plan, function), "Checking the edges")

    def _edge(self, pieces: Sequence[Piece]) -> Piece:
        if len(pieces) == 1:
            return pieces[0]
        return next((piece for piece in pieces if len(self.plan.raw(piece).frame)), pieces[0])

    def _pass[Result](self, function: Callable[[Piece], Result], label: str) -> Iterator[Result]:
        return in_order(self.mapper, function, self.pieces, label)


@dataclass(eq=False, kw_only=True)
class _Trial(TableParts):
    """The parts under a guess. A pass over them settles the real ones."""

    settling: TableParts

    def each[Result](
        self, function: Callable[[Table], Result], label: str = "Reading"
    ) -> Iterator[Result]:
        if self.counts is not None:
            yield from super().each(function, label)
            return
        surveyed = None
        for survey, result in self._pass(partial(_on_trial, self.plan, function), label):
            surveyed = surveyed.merge(survey) if surveyed else survey
            yield result
        self._settle(surveyed)

    def _settle(self, survey: Survey | None = None) -> None:
        if self.settling.counts is None:
            self.settling.mapper = self.mapper
            self.settling._settle(survey)
        if not self.settling.plan.reads_as(self.plan):
            raise _WrongGuess
        self.counts = self.settling.counts


def _on_part[Result](plan: Plan, function: Callable[[Table], Result], piece: Piece) -> Result:
    return function(plan.load(piece))


def _on_stages[Result](plan: Plan, function: Callable[[Stages], Result], piece: Piece) -> Result:
    return function(plan.stages(piece))


def _on_trial[Result](
    plan: Plan, function: Callable[[Table], Result], piece: Piece
) -> tuple[Survey, Result]:
    survey, table = plan.survey_and_load(piece)
    return survey, function(table)
