"""Rules as a frame, with their measures."""

from typing import NamedTuple

import numpy as np
import polars as pl


class Counts(NamedTuple):
    """For each rule, the baskets that hold both of its sides, the antecedent, the consequent."""

    both: np.ndarray
    left: np.ndarray
    right: np.ndarray


def strongest_first(counts: Counts) -> np.ndarray:
    """The order of falling lift, then confidence, then count. Ties stay as they are."""
    both, left, right = counts
    keys = pl.DataFrame({"lift": both / (left * right), "confidence": both / left, "count": both})
    ranked = keys.with_row_index().sort(keys.columns, descending=True, maintain_order=True)
    return ranked["index"].to_numpy()


def rule_frame(
    antecedents: pl.Series, consequents: pl.Series, counts: Counts, baskets: int
) -> pl.DataFrame:
    """Each measure is one division of whole numbers, so independence gives a lift of exactly 1."""
    both, left, right = counts
    conviction = np.full(len(both), np.inf)
    np.divide(left * (baskets - right), baskets * (left - both), out=conviction, where=both < left)
    return pl.DataFrame(
        {
            "antecedents": antecedents,
            "consequents": consequents,
            "count": both,
            "support": both / baskets,
            "confidence": both / left,
            "lift": both * baskets / (left * right),
            "leverage": (both * baskets - left * right) / baskets**2,
            "conviction": conviction,
        }
    )
