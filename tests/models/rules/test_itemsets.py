import re
from fractions import Fraction
from itertools import combinations

import basket_oracle as oracle
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from keenfit import InputError, frequent_itemsets
from keenfit.models.rules import search

KINDS = ["all", "closed", "maximal"]


@settings(max_examples=300)
@given(
    oracle.some_baskets, st.integers(1, 5), st.sampled_from(KINDS), st.none() | st.integers(1, 4)
)
def test_agrees_with_brute_force(baskets, count, kind, length):
    found = frequent_itemsets(baskets, count, kind=kind, max_length=length)
    assert oracle.as_counts(found) == oracle.itemsets(baskets, count, kind, length)
    assert found["support"].to_list() == [count / len(baskets) for count in found["count"]]
    assert found["itemsets"].list.len().is_sorted()


@pytest.mark.parametrize("length", [None, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_many_sparse_baskets_are_narrowed_as_lists(kind, length, monkeypatch):
    # Item 0 is rarer than each of the 800 others, yet is frequent with all of them.
    others = np.random.default_rng(0).integers(1, 801, (4000, 2)).tolist()
    baskets = [[0, 900, 901, *pair] for pair in others] + [[901, 902]]
    padding = np.ones((4001, 1), bool)
    matrix = np.zeros((len(baskets), 903), bool)
    for row, basket in zip(matrix, baskets, strict=True):
        row[basket] = True
    blocks = [sparse.csr_array(matrix)]
    blocks.append(sparse.kron(sparse.eye_array(903, format="csr")[1:801], padding))
    narrowed, usual = [], search._Search._narrowed
    monkeypatch.setattr(search._Search, "_narrowed", lambda *a: narrowed.append(1) or usual(*a))
    found = frequent_itemsets(sparse.vstack(blocks), 2, kind=kind, max_length=length)
    expected = oracle.itemsets(baskets + [[item] for item in range(1, 801)] * 2, 2, kind, length)
    for item in range(1, 801):
        if (item,) in expected:
            expected[item,] += len(padding) - 2
    assert narrowed
    assert oracle.as_counts(found) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_neither_threads_nor_pauses_nor_the_order_of_baskets_matter(kind, monkeypatch):
    table = np.random.default_rng(0).random((1500, 24)) < 0.5
    expected = frequent_itemsets(table, 45, kind=kind, n_jobs=1)
    monkeypatch.setattr(search, "_LOG_ROWS", 50)
    assert frequent_itemsets(table[::-1], 45, kind=kind, n_jobs=3).equals(expected)
    for items, _, count in expected.sample(50, seed=0).rows():
        assert table[:, items].all(axis=1).sum() == count


@pytest.mark.parametrize("support", [0.07, np.float32(0.07), Fraction(7, 100), 7, np.int8(7)])
def test_a_pair_exactly_at_the_support_is_kept(support):
    baskets = [["a", "b"]] * 7 + [["c", "d"]] * 6 + [[]] * 87
    assert set(oracle.as_counts(frequent_itemsets(baskets, support))) == {
        ("a",),
        ("b",),
        ("a", "b"),
    }


BASKETS = [["jam", "tea"], ["tea", "jam", "tea", None], ["egg"], ["egg", "tea"]]
ONE_HOT = {"tea": [1, 1, 0, 1], "jam": [1, 1, 0, 0], "egg": [0, 0, 1, 1]}
LONG = [(f"n{number}", item) for number, basket in enumerate(BASKETS) for item in basket]
FORMS = {
    "generators": lambda: (iter(basket) for basket in BASKETS),
    "sets by name": lambda: {f"n{number}": set(basket) for number, basket in enumerate(BASKETS)},
    "padded array": lambda: np.array([(basket + [np.nan] * 2)[:4] for basket in BASKETS], object),
    "polars lists by order": lambda: pl.DataFrame({"order": range(4), "items": BASKETS}),
    "numbered one-hot": lambda: pd.DataFrame({"TID": [5, 6, 7, 8], **ONE_HOT}),
    "polars lists": lambda: pl.Series(BASKETS),
    "polars categories": lambda: pl.DataFrame(
        {"x": pl.Series(BASKETS).cast(pl.List(pl.Categorical))}
    ),
    "pandas lists": lambda: pd.Series(BASKETS),
    "pandas lists by order": lambda: pd.DataFrame({"order": range(4), "items": BASKETS}),
    "polars one-hot": lambda: pl.DataFrame(ONE_HOT),
    "polars with nulls": lambda: pl.DataFrame(ONE_HOT).select(pl.all().replace(0, None) > 0),
    "pandas one-hot": lambda: pd.DataFrame(ONE_HOT).astype(bool),
    "pandas sparse": lambda: pd.DataFrame(ONE_HOT).astype(pd.SparseDtype(int, 0)),
    "polars long": lambda: pl.DataFrame(LONG, orient="row"),
    "pandas long": lambda: pd.DataFrame(LONG[::-1]),
    "named long": lambda: (
        pd.DataFrame(LONG, columns=["Order ID", "item"]).assign(n=2).iloc[:, ::-1]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frame(form):
    assert frequent_itemsets(FORMS[form](), 1).equals(frequent_itemsets(BASKETS, 1))


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_matrix, sparse.coo_array])
def test_a_matrix_names_items_by_column(form):
    found = frequent_itemsets(form([[1, 0, 1], [1, 0, 0], [0, 0, 0]]), 1)
    assert oracle.as_counts(found) == {(0,): 2, (2,): 1, (0, 2): 1}


def test_nothing_frequent_is_an_empty_frame_of_the_same_types():
    found = frequent_itemsets(BASKETS, 1.0)
    assert found.is_empty() and found.schema == frequent_itemsets(BASKETS, 1).schema


@pytest.mark.parametrize(
    ("baskets", "options", "message"),
    [
        ([], {}, "no baskets"),
        ("baskets.csv", {}, "read_baskets"),
        (["tea,jam"], {}, "Basket 0 is 'tea,jam'"),
        ([[1, "a"]], {}, "int and str"),
        ([[["a"]]], {}, "text or numbers"),
        (pl.DataFrame({"a": [1], "b": [5], "c": [0]}), {}, "Column 'b'"),
        (pd.DataFrame({"order": [1, None], "item": ["a", "b"]}), {}, "Row 1 has no 'order'"),
        (sparse.csr_array([[-1.0]]), {}, "below 0"),
        *[(BASKETS, {"min_support": bad}, "support") for bad in (0, 0.0, 1.5, np.nan, True, "1")],
        (BASKETS, {"kind": "open"}, "kind"),
        (BASKETS, {"max_length": 0}, "max_length"),
    ],
)
def test_bad_input_is_named(baskets, options, message):
    with pytest.raises(InputError, match=message):
        frequent_itemsets(baskets, **options)


def test_too_large_a_result_is_refused_with_settings_that_fit():
    baskets = [range(2000)] * 2 + [range(5)] * 30
    with pytest.raises(InputError, match="100,000,000") as refusal:
        frequent_itemsets(baskets, 2)
    count, length = map(int, re.findall(r"=(\d+)", str(refusal.value)))
    assert len(frequent_itemsets(baskets, count)) == 31
    assert length == 2
    assert frequent_itemsets(baskets, 2, kind="closed")["count"].to_list() == [32, 2]


@pytest.mark.parametrize("first", [-(2**31), 0, 2**31 - 50, 2**31 - 20])
def test_long_itemsets_of_any_numbers_come_sorted(first):
    items = [first + item for item in range(50)]
    baskets = [items, items[::-2], items[7::3], items[:17]]
    found = frequent_itemsets(baskets, 1, kind="closed")["itemsets"].to_list()
    shared = (
        set(items).intersection(*(baskets[i] for i in some)) for some in oracle.subsets(range(4))
    )
    assert sorted(found) == sorted(map(sorted, {frozenset(part) for part in shared if part}))


def test_whole_numbers_may_be_mixed_with_others_or_missing():
    for odd, kept in (None, []), (2.5, [2.5]), (np.nan, []):
        found = frequent_itemsets([[2, 3, odd]], 1, kind="closed")
        assert found["itemsets"].to_list() == [[2, *kept, 3]]
    with pytest.raises(InputError, match="int and str"):
        frequent_itemsets([[2, "3"]])


def test_itemsets_longer_than_a_vector_are_all_spelt():
    found = frequent_itemsets([range(18)], 1)["itemsets"]
    assert found[-19:].to_list() == [*map(list, combinations(range(18), 17)), [*range(18)]]


def test_the_limit_is_exact():
    assert len(frequent_itemsets([[1, 2, 3]], 1, max_size=12)) == 7
    with pytest.raises(InputError, match="max_length=2"):
        frequent_itemsets([[1, 2, 3]], 1, max_size=11)
