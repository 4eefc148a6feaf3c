"""Frequent itemsets."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.parameters import check_option
from keenfit.compute.threads import ordered_map, run_all, same_workers, thread_count
from keenfit.models.rules.baskets import as_baskets
from keenfit.models.rules.eclat import ALL, CLOSED, MAXIMAL, Goal
from keenfit.models.rules.limits import MAX_SIZE, check_length, least_count, within_limit
from keenfit.models.rules.log import SCRATCH_ROWS, spell_out
from keenfit.models.rules.search import Finding, find
from keenfit.models.rules.sorted_row import LANES, PAST_END

_KINDS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL}
_THREADED_SIZE = 100_000


class Itemsets(NamedTuple):
    """Itemsets in order of length. Those of length k start at row `rows[k]` and `places[k]`."""

    counts: np.ndarray
    items: np.ndarray  # the sorted items of one itemset after another
    rows: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, findings: list[Finding], labels: np.ndarray, n_jobs: int | None) -> Itemsets:
        """Spell out the findings, with `labels[code]` for each item."""
        lengths = np.arange(max([1, *(len(finding.by_length) for finding in findings)]))
        before = np.zeros((len(findings) + 1, len(lengths)), np.int64)
        for number, finding in enumerate(findings, 1):
            before[number, : len(finding.by_length)] = finding.by_length
        before = before.cumsum(axis=0)
        rows = np.append(0, before[-1].cumsum())
        places = np.append(0, (before[-1] * lengths).cumsum())
        counts, items = np.empty(rows[-1], np.int64), np.empty(places[-1], labels.dtype)
        narrow = labels.astype(np.int32)

        def write(number: int) -> None:
            log = findings[number].log
            scratch = aligned_zeros(
                (SCRATCH_ROWS, (log[:, 0].max() // LANES + 3) * LANES), np.int32
            )
            scratch[:] = PAST_END
            row, (item, end) = (
                rows[:-1] + before[number],
                places[:-1] + before[number:][:2] * lengths,
            )
            spell_out(log, narrow, scratch, row, item, end, counts, items.view(np.int32))

        largest_first = np.argsort(-np.diff(before @ lengths)).tolist()
        run_all(write, largest_first, n_jobs if len(items) > _THREADED_SIZE else 1)
        return cls(counts, items, rows, places)

    def levels(self) -> list[np.ndarray]:
        """A matrix of items for each length that occurs."""
        return [
            self.items[self.places[length] : self.places[length + 1]].reshape(-1, length)
            for length in np.flatnonzero(np.diff(self.rows))
        ]


def named(levels: list[np.ndarray], names: pl.Series, n_jobs: int | None) -> pl.Series:
    """The rows of these matrices as a column of lists. uint32 is codes, and int32 is names."""

    def lists(level: np.ndarray) -> pl.Series:
        items = pl.Series(level.ravel())
        items = items if level.dtype == np.int32 else names.gather(items)
        return items.reshape(level.shape).arr.to_list()

    if not levels:
        return pl.Series(dtype=pl.List(names.dtype))
    gathered = sum(level.size for level in levels if level.dtype != np.int32)
    threads = n_jobs if gathered > _THREADED_SIZE else 1
    return pl.concat(list(ordered_map(lists, levels, threads)), rechunk=False)


@same_workers()
def frequent_itemsets(
    baskets: Any,
    min_support: float = 0.5,
    *,
    kind: str = "all",
    max_length: int | None = None,
    max_size: int = MAX_SIZE,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """The sets of items that at least `min_support` baskets hold, shortest first.

    `baskets` is lists of items, a one-hot table or matrix, or a long table of order and item.
    `min_support` is a share if it is a float, and a number of baskets if it is an integer.
    `kind="closed"` keeps the itemsets that no item extends without losing a basket, and
    `"maximal"` those that no item extends to a frequent one. A result of more than `max_size`
    items, over all its rows, is refused before it is built.

    >>> baskets = [["bread", "butter"], ["bread", "jam", "butter"], ["bread"], ["tea"]]
    >>> frequent_itemsets(baskets, 0.5).rows()
    [(['bread'], 0.75, 3), (['butter'], 0.5, 2), (['bread', 'butter'], 0.5, 2)]
    """
    check_option("kind", kind, tuple(_KINDS))
    thread_count(n_jobs)
    names, holders = as_baskets(baskets)

    def job(min_count: int, max_length: int, max_size: int) -> list[Finding]:
        goal = Goal(min_count, max_length, _KINDS[kind])
        return find(holders, holders.numbers(), goal, max_size, n_jobs)

    limits = least_count(min_support, holders.width), check_length("max_length", max_length)
    findings = within_limit(job, *limits, max_size, holders.width)
    # Whole numbers are written as they are, which saves a pass over the result.
    labels = names.to_numpy() if names.dtype == pl.Int32 else holders.numbers()
    found = Itemsets.of(findings, labels, n_jobs)
    return pl.DataFrame(
        {
            "itemsets": named(found.levels(), names, n_jobs),
            "support": found.counts / holders.width,
            "count": found.counts,
        }
    )
