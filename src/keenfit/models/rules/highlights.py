"""The few rules worth reading, out of many."""

from collections import defaultdict
from math import comb, log

import polars as pl

_RISK = 0.05  # that any rule on unrelated items is taken for real
_GAIN = 1.05  # by which each further item must multiply the confidence
_MOST_READ = 200_000


def highlights(rules: pl.DataFrame, items: int, most: int) -> pl.DataFrame:
    """The strongest rules that each say something new, with a column `beyond_chance`.

    The rules were sought among this many frequent `items`. One is left out if its lift is 1 or
    less, if a part of its antecedent predicts nearly as well, or if it retells a better rule: with
    the same items, or with the same counts and an item in common. Those beyond chance come first.
    """
    rules = rules.filter(pl.col("lift") > 1)
    merit = pl.col("lift") / _GAIN ** pl.col("antecedents").list.len()
    rules = rules.with_columns(beyond_chance=_beyond_chance(rules, items), merit=merit)
    rules = rules.sort("merit", descending=True, maintain_order=True).head(_MOST_READ)
    general: defaultdict[frozenset, list[frozenset]] = defaultdict(list)
    told: set[object] = set()
    kept: dict[bool, list[int]] = {True: [], False: []}
    columns = rules.select("antecedents", "consequents", "beyond_chance", "count", "lift")
    for row, (antecedents, consequents, real, count, lift) in enumerate(columns.iter_rows()):
        left, right = frozenset(antecedents), frozenset(consequents)
        if len(kept[real]) == most or any(part < left for part in general[right]):
            continue
        general[right].append(left)
        gist = {left | right, *((item, right, count, lift) for item in left)}
        if told.isdisjoint(gist):
            told |= gist
            kept[real].append(row)
        if len(kept[True]) == most:
            break
    best = rules[(kept[True] + kept[False])[:most]].drop("merit")
    return best.sort("beyond_chance", "lift", descending=True, maintain_order=True)


def _beyond_chance(rules: pl.DataFrame, items: int) -> pl.Series:
    """Chernoff's bound on the binomial tail, times the number of rules of that length."""
    confidence, usual = pl.col("confidence"), pl.col("confidence") / pl.col("lift")
    misses = ((1 - confidence) * ((1 - confidence) / (1 - usual)).log()).fill_nan(0)
    surprise = pl.col("count") / confidence * (confidence * pl.col("lift").log() + misses)
    lengths = rules["antecedents"].list.len()
    needed = {n: log(comb(items, n) * items / _RISK) for n in lengths.unique()}
    return rules.select(surprise).to_series() > lengths.replace_strict(
        needed, return_dtype=pl.Float64
    )
