from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from keenfit import InputError, split

SHARES = st.sampled_from(
    [(0.6, 0.2, 0.2), (0.7, 0.15, 0.15), (0.5, 0.5), (0.8, 0, 0.2), (1 / 3,) * 3]
)


def assert_partition(parts, rows):
    assert sorted(np.concatenate(parts)) == list(range(rows))


@pytest.mark.parametrize("percent", range(1, 100, 2))
def test_a_share_of_100_rows_is_exact(percent):
    _, test = split(np.arange(100), sizes=(1 - percent / 100, percent / 100))
    assert len(test) == percent


def test_counts_are_taken_as_given():
    assert [len(part) for part in split(np.arange(10), sizes=(7, 1, 2))] == [7, 1, 2]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), SHARES, st.integers(0, 99))
def test_every_part_keeps_every_classes_share_to_within_a_row(counts, sizes, seed):
    y = np.arange(len(counts) + 1).repeat([*counts, 7])
    parts = split(np.arange(len(y)), sizes=sizes, stratify=y, random_state=seed)
    assert_partition(parts, len(y))
    for part, share in zip(parts, sizes, strict=True):
        assert abs(len(part) - share * len(y)) < 1
        for label, count in enumerate(np.bincount(y).tolist()):
            assert abs(int((y[part] == label).sum()) - Fraction(count * len(part), len(y))) < 1


def test_labels_are_stratified_unasked_and_rows_stay_together():
    y = np.repeat(["common", "rare"], [95, 5])
    for seed in range(5):
        parts = split(np.arange(100), y, random_state=seed)
        assert [(part == "rare").sum() for part in parts[3:]] == [3, 1, 1]
        assert np.array_equal(y[np.concatenate(parts[:3])], np.concatenate(parts[3:]))


@given(st.lists(st.integers(1, 30), min_size=3, max_size=40), SHARES, st.integers(0, 99))
def test_a_group_is_never_parted(counts, sizes, seed):
    groups = np.arange(len(counts) + 1).repeat([*counts, 7])
    parts = split(np.arange(len(groups)), sizes=sizes, groups=groups, random_state=seed)
    assert_partition(parts, len(groups))
    assert sum(len(set(groups[part])) for part in parts) == len(counts) + 1
    assert [len(part) > 0 for part in parts] == [share > 0 for share in sizes]


def test_groups_that_can_give_exact_sizes_do():
    groups = np.arange(40).repeat(np.tile([1, 2, 3, 4], 10)).astype(str)
    assert [len(part) for part in split(groups, groups=groups)] == [60, 20, 20]


def test_earlier_rows_go_to_earlier_parts():
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).permutation(50)
    train, validation, test = split(days, time=days)
    assert train.max() < validation.min() and validation.max() < test.min()
    assert split(days, time=days.astype(str))[2].tolist() == test.tolist()
    assert split(list("abcde"), shuffle=False) == [["a", "b", "c"], ["d"], ["e"]]


def test_a_seed_repeats_the_split():
    first, again, other = (split(np.arange(50), random_state=seed)[0] for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        pl.DataFrame,
        sparse.csr_array,
        lambda X: pd.DataFrame(X, range(9, -1, -1)),
    ],
)
def test_containers_keep_their_kind(convert):
    X = np.arange(20).reshape(10, 2)
    for part, expected in zip(split(convert(X)), split(X), strict=True):
        assert type(part) is type(convert(X))
        assert np.array_equal(part.toarray() if sparse.issparse(part) else part, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": (0.6, 0.6)}, "add up to 1"),
        ({"sizes": 0.2}, "two or three"),
        ({"sizes": (1.2, -0.2)}, "two or three"),
        ({"sizes": (0.98, 0.01, 0.01)}, "too few"),
        ({"groups": [0] * 5 + [1] * 5}, "2 groups cannot fill"),
        ({"groups": range(10), "shuffle": False}, "only one of"),
        ({"stratify": [0, 1]}, "stratify has 2"),
        ({"time": ["9/1/2020", "1/1/2021"] * 5}, "does not sort in time order"),
        ({"time": ["2020-10-1", "2020-9-1"] * 5}, "does not sort in time order"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        split(np.arange(10), **options)


@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, pd.DataFrame])
def test_a_large_matrix_is_copied_in_pieces(form):
    X = np.arange(1_500_000).reshape(-1, 5)
    train, _, rows, _ = split(form(X), np.arange(len(X)), sizes=(0.8, 0.2))
    np.testing.assert_array_equal(train, X[rows])
    np.testing.assert_array_equal(getattr(train, "index", rows), rows)
