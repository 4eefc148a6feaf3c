"""Association rules."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.compute.threads import same_workers, thread_count
from keenfit.errors import InputError
from keenfit.models.rules.baskets import Baskets, as_baskets
from keenfit.models.rules.counting import count_in
from keenfit.models.rules.eclat import ALL, Goal
from keenfit.models.rules.generation import split_itemsets
from keenfit.models.rules.itemsets import Itemsets, named
from keenfit.models.rules.limits import (
    MAX_SIZE,
    check_length,
    check_share,
    least_count,
    within_limit,
)
from keenfit.models.rules.lists import Lists
from keenfit.models.rules.measures import Counts, rule_frame, strongest_first
from keenfit.models.rules.search import find


class _Rules(NamedTuple):
    itemsets: Itemsets
    antecedents: np.ndarray  # rows of `itemsets`
    consequents: np.ndarray  # likewise; or a matrix whose one row is the items that all share
    counts: Counts


@same_workers()
def association_rules(
    baskets: Any,
    min_support: float = 0.1,
    min_confidence: float = 0.8,
    *,
    consequent: Any = None,
    max_consequent_length: int | None = 1,
    max_length: int | None = None,
    max_size: int = MAX_SIZE,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Rules "baskets with the antecedents also hold the consequents", by falling lift.

    `baskets`, `min_support` and `max_size` are as in `frequent_itemsets`; support and `max_length`
    apply to both sides together. A rule has one consequent unless `max_consequent_length` is more,
    or None for any number. `consequent`, an item or several, gives only the rules that lead to
    exactly that, and searches only the baskets that hold it.

    >>> baskets = [["bread", "butter"], ["bread", "jam", "butter"], ["bread"], ["tea"]]
    >>> rules = association_rules(baskets, min_support=2, min_confidence=0.75)
    >>> rules.select("antecedents", "consequents", "count", "confidence").rows()
    [(['butter'], ['bread'], 2, 1.0)]
    """
    confidence = check_share("min_confidence", min_confidence)
    longest = check_length("max_consequent_length", max_consequent_length)
    thread_count(n_jobs)
    if hasattr(baskets, "shape") and {"itemsets", "support"} <= set(
        getattr(baskets, "columns", ())
    ):
        raise InputError("association_rules takes the baskets themselves, not their itemsets.")
    data = as_baskets(baskets)
    search, total = rule_search(data, confidence, consequent, longest, n_jobs), data.holders.width
    limits = least_count(min_support, total), check_length("max_length", max_length)
    return spelt(within_limit(search, *limits, max_size, total), data, n_jobs)


def rule_search(
    data: Baskets, confidence: float, consequent: Any, longest: int, n_jobs: int | None
) -> Callable[[int, int, int], _Rules]:
    """A search to call with a least count, a greatest length and a greatest size."""
    if consequent is None:
        return partial(_any_rules, data.holders, confidence, longest, n_jobs)
    chosen = data.codes(consequent, "consequent")
    narrowed = data.holders.transposed().transposed(holding_all(data.holders, chosen))
    return partial(_rules_for, data.holders, narrowed, confidence, chosen, n_jobs)


def spelt(rules: _Rules, data: Baskets, n_jobs: int | None) -> pl.DataFrame:
    order = strongest_first(rules.counts)
    antecedents = _lists(rules.itemsets, rules.antecedents[order], data, n_jobs)
    if rules.consequents.ndim == 2:
        consequents = named([rules.consequents], data.names, 1).gather(0 * order)
    else:
        consequents = _lists(rules.itemsets, rules.consequents[order], data, n_jobs)
    counts = Counts(*(column[order] for column in rules.counts))
    return rule_frame(antecedents, consequents, counts, data.holders.width)


def holding_all(holders: Lists, items: np.ndarray) -> np.ndarray:
    """The baskets that hold every one of the items."""
    return reduce(partial(np.intersect1d, assume_unique=True), map(holders.row, items))


def _any_rules(
    holders: Lists,
    confidence: float,
    longest: int,
    n_jobs: int | None,
    min_count: int,
    max_length: int,
    max_size: int,
) -> _Rules:
    codes, goal = holders.numbers(), Goal(min_count, max_length, ALL)
    itemsets = Itemsets.of(find(holders, codes, goal, max_size, n_jobs), codes, n_jobs)
    rows = split_itemsets(itemsets, confidence, longest, max_size, n_jobs)
    return _Rules(itemsets, rows[1], rows[2], Counts(*itemsets.counts[rows]))


def _rules_for(
    holders: Lists,
    narrowed: Lists,
    confidence: float,
    chosen: np.ndarray,
    n_jobs: int | None,
    min_count: int,
    max_length: int,
    max_size: int,
) -> _Rules:
    """The antecedents are the frequent itemsets of `narrowed`, the consequent's baskets."""
    usable = np.delete(holders.numbers(), chosen)
    goal = Goal(min_count, max(0, max_length - len(chosen)), ALL)
    itemsets = Itemsets.of(
        find(narrowed, usable, goal, max_size, n_jobs), holders.numbers(), n_jobs
    )
    left = count_in(holders, itemsets, n_jobs)
    rows = np.flatnonzero(itemsets.counts / left >= confidence)
    counts = Counts(itemsets.counts[rows], left[rows], np.full(len(rows), narrowed.width))
    return _Rules(itemsets, rows, chosen[None], counts)


def _lists(itemsets: Itemsets, rows: np.ndarray, data: Baskets, n_jobs: int | None) -> pl.Series:
    """These itemsets by name. Those that no rule uses are never spelt."""
    used = np.zeros(len(itemsets.counts), bool)
    used[rows] = True
    levels = [
        level[used[itemsets.rows[level.shape[1]] :][: len(level)]] for level in itemsets.levels()
    ]
    lists = named([level for level in levels if len(level)], data.names, n_jobs)
    return lists.rechunk().gather(used.cumsum()[rows] - 1)
