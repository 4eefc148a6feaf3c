"""What else a basket is likely to hold."""

from typing import Any

import numpy as np
import polars as pl

from keenfit.models.rules.baskets import as_baskets
from keenfit.models.rules.eclat import MAXIMAL, Goal
from keenfit.models.rules.itemsets import Itemsets, named
from keenfit.models.rules.limits import MAX_SIZE, NO_LIMIT, least_count, within_limit
from keenfit.models.rules.measures import Counts, rule_frame
from keenfit.models.rules.rules import holding_all
from keenfit.models.rules.search import Finding, find

_ENOUGH = 20  # baskets


def recommend(baskets: Any, given: Any, min_support: float | None = None) -> pl.DataFrame:
    """A rule for each item that goes with the `given` ones, the likeliest first.

    The evidence is the baskets that hold all the given items. If those are fewer than
    `min_support`, it is the largest part of the items that enough baskets hold (the rarest, if
    several, as it tells most), and `antecedents` says which. By default 20 baskets do, or 1% of
    them if that is fewer.

    >>> baskets = [["bread", "butter", "jam"], ["bread", "butter"], ["bread", "tea"]]
    >>> recommend(baskets, ["bread", "butter"]).select("consequents", "confidence").rows()
    [(['jam'], 0.5)]
    """
    names, holders = data = as_baskets(baskets)
    codes, totals = data.codes(given, "given"), holders.lengths()
    if min_support is None:
        min_support = max(1, min(_ENOUGH, holders.width // 100, int(totals[codes].max())))

    def job(min_count: int, max_length: int, max_size: int) -> list[Finding]:
        return find(holders, codes, Goal(min_count, max_length, MAXIMAL), max_size, None)

    min_count = least_count(min_support, holders.width)
    findings = within_limit(job, min_count, NO_LIMIT, MAX_SIZE, holders.width)
    parts = Itemsets.of(findings, holders.numbers(), None)
    part, evidence = codes, np.empty(0, int)
    if len(parts.counts):
        longest = parts.levels()[-1]
        part = longest[parts.counts[-len(longest) :].argmin()]
        evidence = holding_all(holders, part)
    shared = holders.transposed().transposed(evidence).lengths()
    shared[codes] = 0
    items = np.lexsort((totals, -shared))[: np.count_nonzero(shared)].astype(np.uint32)
    counts = Counts(shared[items], np.full(len(items), len(evidence)), totals[items])
    antecedents = named([part[None]], names, 1).gather(0 * items)
    consequents = named([items[:, None]] if len(items) else [], names, 1)
    return rule_frame(antecedents, consequents, counts, holders.width)
