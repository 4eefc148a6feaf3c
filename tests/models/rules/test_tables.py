import numpy as np
import pandas as pd
import polars as pl
import pytest

from keenfit import InputError, association_rules, frequent_itemsets

BASKETS = [["jam", "tea", "egg"], ["tea"], ["tea", "jam"]]
PADDED = [[*basket, *[None] * (3 - len(basket))] for basket in BASKETS]


def same(data, baskets):
    return frequent_itemsets(data, 1).equals(frequent_itemsets(baskets, 1))


def test_a_file_of_baskets_may_have_been_read_as_a_table():
    assert same(pd.DataFrame(PADDED), BASKETS)
    assert same(pl.DataFrame(PADDED, orient="row"), BASKETS)
    assert same(pd.DataFrame(PADDED).iloc[:, :2], [basket[:2] for basket in BASKETS])
    assert same(pd.DataFrame([["ann", "tea"], ["ann", "jam"]]), [["tea", "jam"]])


def test_empty_text_is_no_item_and_a_missing_basket_is_empty():
    blanks = [[item or "" for item in basket] for basket in PADDED]
    assert same(blanks, BASKETS)
    assert same(pl.Series(blanks), BASKETS)
    assert same(pd.Series(["a,b", None, "a"]).str.split(","), [["a", "b"], [], ["a"]])


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_returns_are_no_purchases(frame):
    long = {"order": [1, 1, 2, 3], "item": ["tea", "jam", "tea", "egg"]}
    assert same(frame(long | {"Quantity": [2, 0, -1, None]}), [["tea"], ["egg"]])
    with pytest.raises(InputError, match="'Quantity' holds more than numbers"):
        frequent_itemsets(frame(long | {"Quantity": ["2", "a few", "1", "1"]}))


def test_what_only_resembles_baskets_is_refused():
    with pytest.raises(InputError, match="matrix > 0"):
        frequent_itemsets(np.array([[2, 0, 0], [0, 1, 0]]))
    itemsets = pd.DataFrame({"support": [0.5], "itemsets": [frozenset("ab")]})
    with pytest.raises(InputError, match="not their itemsets"):
        association_rules(itemsets)
