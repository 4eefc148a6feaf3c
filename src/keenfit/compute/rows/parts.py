"""Rows that are not in memory: numbered parts, each small enough to load.

A file, a spill and a Dask array differ only in how a part is loaded and where a function of it
runs. An estimator that can fit from `Parts` takes them in place of X, and finds y inside.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import Any, Self

from keenfit.compute.progress import progress
from keenfit.compute.rows.blocks import ArrayBlocks, Block, Mergeable, merge_all
from keenfit.compute.threads import ordered_map
from keenfit.errors import InputError

NO_ROWS = "There are no rows to learn from."
FAN_IN = 16  # summaries merge in runs of this many, round after round, here and on Dask alike


class Parts(ABC):
    """`Blocks` in numbered parts. A part may be empty, and its y has no columns if there is none.

    The functions given to the methods may be sent to other processes: use a module's own function,
    or a `partial` of one, whose arguments are small.
    """

    n_columns: int
    names: tuple[str, ...] | None
    is_remote = False  # whether they stay on other machines for as long as this object lives

    @abstractmethod
    def __len__(self) -> int:
        """The number of parts."""

    @abstractmethod
    def load(self, number: int) -> Block:
        """Bring one part here."""

    @abstractmethod
    def each[Result](
        self, function: Callable[..., Result], *beside: Sequence[Any]
    ) -> Iterator[Result]:
        """One pass: the function of each part, in order, worked out where the part is.

        As in `map`, each sequence `beside` has one more argument for each part.
        """

    @abstractmethod
    def changed(self, change: Callable[[Block], Block], n_columns: int | None = None) -> Self:
        """These parts, each put through `change` when it is used. New columns have no names."""

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], rows: int
    ) -> Summary:
        """One pass: summarise at most `rows` rows at a time, and merge the summaries in order."""
        summaries, count = self.each(partial(summary_of, summarise, rows)), len(self)
        while count > FAN_IN:
            runs = groupby(enumerate(summaries), lambda pair: pair[0] // FAN_IN)
            summaries = (merged(summary for _, summary in run) for _, run in runs)
            count = -(-count // FAN_IN)
        return require_rows(merged(summaries))


def merged[Summary: Mergeable](summaries: Iterable[Summary | None]) -> Summary | None:
    """In order. None is the summary of no rows."""
    present = (summary for summary in summaries if summary is not None)
    if (first := next(present, None)) is None:
        return None
    return merge_all(chain([first], present))


def require_rows[Summary: Mergeable](summary: Summary | None) -> Summary:
    if summary is None:
        raise InputError(NO_ROWS)
    return summary


def summary_of[Summary: Mergeable](
    summarise: Callable[[Block], Summary], rows: int, part: Block
) -> Summary | None:
    return ArrayBlocks(part, 1).map_merge(summarise, rows) if part.X.shape[0] else None


@dataclass(frozen=True)
class LocalParts(Parts):
    """Parts that this process loads, each by a function of its own, a few at a time.

    >>> import numpy as np
    >>> loaders = [partial(Block, np.ones((rows, 2)), np.zeros(rows)) for rows in (3, 0, 2)]
    >>> list(LocalParts(loaders, n_columns=2).each(lambda part: len(part.y)))
    [3, 0, 2]
    """

    loaders: Sequence[Callable[[], Block]]
    n_columns: int
    names: tuple[str, ...] | None = None
    n_jobs: int | None = None

    def __len__(self) -> int:
        return len(self.loaders)

    def load(self, number: int) -> Block:
        return self.loaders[number]()

    def each[Result](
        self, function: Callable[..., Result], *beside: Sequence[Any]
    ) -> Iterator[Result]:
        def run(number: int) -> Result:
            return function(self.load(number), *(values[number] for values in beside))

        with progress("Reading", len(self)) as advance:
            for result in ordered_map(run, range(len(self)), self.n_jobs):
                advance(1)
                yield result

    def changed(self, change: Callable[[Block], Block], n_columns: int | None = None) -> Self:
        loaders = [partial(_changed, change, load) for load in self.loaders]
        if n_columns is None:
            return replace(self, loaders=loaders)
        return replace(self, loaders=loaders, n_columns=n_columns, names=None)


def _changed(change: Callable[[Block], Block], load: Callable[[], Block]) -> Block:
    return change(load())
