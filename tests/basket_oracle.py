"""Itemsets and rules by brute force, in exact arithmetic."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

some_baskets = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=9), min_size=1, max_size=14)


def subsets(items):
    items = sorted(set(items))
    return (part for size in range(1, len(items) + 1) for part in combinations(items, size))


def itemsets(baskets, min_count, kind="all", max_length=None):
    counts = Counter(part for basket in baskets for part in subsets(basket))
    frequent = {part: count for part, count in counts.items() if count >= min_count}
    absorbed = {
        part
        for whole, count in frequent.items()
        for part in combinations(whole, len(whole) - 1)
        if kind == "maximal" or (kind == "closed" and counts[part] == count)
    }
    return {
        part: count
        for part, count in frequent.items()
        if part not in absorbed and len(part) <= (max_length or len(part))
    }


def rules(baskets, min_count, confidence, max_length=None):
    """{(antecedents, consequents): (count, support, confidence, lift, leverage, conviction)}"""
    counts, found = itemsets(baskets, min_count, max_length=max_length), {}
    share = {part: Fraction(count, len(baskets)) for part, count in counts.items()}
    for whole in counts:
        for right in subsets(whole):
            left = tuple(item for item in whole if item not in right)
            if left and (sure := share[whole] / share[left]) >= confidence:
                leverage = share[whole] - share[left] * share[right]
                conviction = (1 - share[right]) / (1 - sure) if sure < 1 else "inf"
                measures = share[whole], sure, sure / share[right], leverage, conviction
                found[left, right] = (counts[whole], *map(float, measures))
    return found


def as_counts(frame):
    counts = {tuple(items): count for items, _, count in frame.rows()}
    assert len(counts) == len(frame)
    return counts


def as_rules(frame):
    found = {(tuple(left), tuple(right)): tuple(rest) for left, right, *rest in frame.rows()}
    assert len(found) == len(frame)
    return found
