"""Baskets in any of their usual forms, as the list of baskets that hold each item."""

import os
from array import array
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import reduce
from itertools import chain
from numbers import Integral, Real
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.compute.dask import computed
from keenfit.data.baskets.columns import (
    are_places,
    order_and_item,
    order_column,
    quantity_column,
    returned,
)
from keenfit.errors import InputError
from keenfit.models.rules.lists import Lists

_FORMS = (
    "Pass a list of items for each basket, a one-hot table of True and False, or a long table "
    "with just two columns: the order and the item."
)


class Baskets(NamedTuple):
    names: pl.Series  # of the items, sorted. An item's place here is its code.
    holders: Lists  # of each item. Its width is the number of baskets.

    def codes(self, items: Any, option: str) -> np.ndarray:
        """The sorted codes of one item or several. 39 may be written "39"."""
        several = isinstance(items, Iterable) and not isinstance(items, str)
        wanted = [str(item) for item in (items if several else [items])]
        known = {str(name): code for code, name in enumerate(self.names)}
        if not wanted:
            raise InputError(f"{option} is empty. Name an item.")
        for item in wanted:
            if item not in known:
                nearest = ", ".join(map(repr, get_close_matches(item, known, cutoff=0)))
                raise InputError(f"{option}: no basket holds {item!r}. The nearest are {nearest}.")
        return np.unique([known[item] for item in wanted]).astype(np.uint32)


def as_baskets(data: Any) -> Baskets:
    """Missing items are left out, and an item counts once in a basket. Empty baskets count."""
    if isinstance(data, Baskets):
        return data
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError("baskets is a path or text. Read a file with keenfit.read_baskets(path).")
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    data = computed(data, "baskets")
    if hasattr(data, "columns") and hasattr(data, "shape"):
        baskets = _from_table(data)
    elif hasattr(data, "tocsc"):
        baskets = _from_sparse(data)
    elif isinstance(data, pl.Series) and isinstance(data.dtype, pl.List | pl.Array):
        baskets = _from_column(data.cast(pl.List(data.dtype.inner)))
    elif isinstance(data, np.ndarray) and data.ndim == 2 and (ticks := _ticks(data)) is not None:
        baskets = _from_one_hot(range(data.shape[1]), np.asarray(ticks).T, len(data))
    elif isinstance(data, np.ndarray) and data.ndim == 2 and 2 * (data == 0).sum() > data.size:
        raise InputError(
            "This matrix is mostly 0, but not all 0 and 1. If its columns count items, pass "
            "matrix > 0. If its rows list items, pass them as lists, with no padding."
        )
    elif isinstance(data, Iterable):
        baskets = _from_lists(list(data.values() if isinstance(data, Mapping) else data))
    else:
        raise InputError(f"baskets cannot be {type(data).__name__}. {_FORMS}")
    if not baskets.holders.width:
        raise InputError(f"There are no baskets. {_FORMS}")
    names = baskets.names
    if names.dtype.is_integer() and not (narrow := names.cast(pl.Int32, strict=False)).has_nulls():
        return baskets._replace(names=narrow)  # writing a large result is most of the time
    return baskets


def _names(items: list[Any]) -> pl.Series:
    for kind, convert in (str, str), (Integral, int), (Real, float):
        if all(issubclass(each, kind) for each in set(map(type, items))):
            return pl.Series([convert(item) for item in items], dtype=None if items else pl.String)
    kinds = " and ".join(sorted({type(item).__name__ for item in items}))
    raise InputError(f"Items must be all text or all numbers, not {kinds}. Convert them with str.")


def _from_lists(rows: list[Any]) -> Baskets:
    for kind in set(map(type, rows)):
        if kind in (float, type(None)) and all(_is_missing(r) for r in rows if type(r) is kind):
            rows = [[] if type(row) is kind else row for row in rows]
            continue
        if issubclass(kind, str | bytes | Mapping) or not issubclass(kind, Iterable):
            number = next(i for i, row in enumerate(rows) if type(row) is kind)
            raise InputError(f"Basket {number} is {rows[number]!r:.60}, not a list. {_FORMS}")
        if kind not in (list, tuple, set, frozenset):
            rows = [list(row) if type(row) is kind else row for row in rows]
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    if (numbers := _small_numbers(rows)) is not None:
        used = np.bincount(numbers) > 0
        rank = (used.cumsum() - 1).astype(np.int32)
        return _from_contents(pl.Series(np.flatnonzero(used)), lengths, rank.take(numbers))
    seen = _Numbering()
    try:
        codes = _as_array(list(map(seen.__getitem__, _flat(rows))))
    except TypeError as error:
        raise InputError(f"Items must be text or numbers ({error}). {_FORMS}") from None
    is_matrix = seen and seen.keys() <= {0, 1} and lengths.min() == lengths.max()
    if is_matrix and (lengths[0] > 2 or isinstance(next(iter(seen)), bool | np.bool_)):
        return as_baskets(np.array(rows))
    present = [item for item in seen if not _is_missing(item) and item != ""]
    names = _names(present)
    order = names.arg_sort()
    rank = np.full(len(seen), len(present), np.int32)  # missing items share a last, nameless code
    rank[np.array([seen[item] for item in present], int)[order.to_numpy()]] = range(len(present))
    return _from_contents(names.gather(order), lengths, rank.take(codes))


def _small_numbers(rows: list[Any]) -> np.ndarray | None:
    """All the items, if they are whole numbers that can index a table, and no one-hot matrix."""
    if type(next(chain.from_iterable(rows), None)) is not int:
        return None
    try:
        numbers = _as_array(_flat(rows))
    except TypeError, OverflowError:
        return None
    return numbers.astype(np.intp) if 1 < numbers.max() < 4 * len(numbers) else None


def _flat(rows: list[Any]) -> list[Any]:
    return reduce(iadd, rows, list[Any]())


def _as_array(numbers: list[int]) -> np.ndarray:
    """Several times quicker than NumPy's or Polars' own conversions."""
    return np.frombuffer(array("I", numbers), np.uintc)


class _Numbering(dict[Any, int]):
    def __missing__(self, item: Any) -> int:
        self[item] = number = len(self)
        return number


def _from_contents(names: pl.Series, lengths: np.ndarray, codes: np.ndarray) -> Baskets:
    holders = Lists.of(lengths, codes, len(names) + 1).transposed()
    return Baskets(names, holders._replace(starts=holders.starts[:-1]))


def _from_column(lists: pl.Series) -> Baskets:
    lengths = lists.list.len().fill_null(0)
    items = lists.filter(lengths > 0).explode().alias("")
    if isinstance(items.dtype, pl.Categorical | pl.Enum | pl.Null):
        items = items.cast(pl.String)
    if items.dtype != pl.String and not items.dtype.is_integer():
        return _from_lists(lists.fill_null([]).to_list())
    names = items.drop_nulls().unique().sort()
    names = names.filter(names.cast(pl.String) != "")
    codes = items.replace_strict(names, np.arange(len(names), dtype=np.int32), default=len(names))
    return _from_contents(names, lengths.to_numpy(), codes.to_numpy())


def _from_one_hot(labels: Iterable[Any], columns: Iterable[np.ndarray], baskets: int) -> Baskets:
    names, lists = _names(list(labels)), [np.flatnonzero(column) for column in columns]
    if names.n_unique() < len(names):
        twice = names.filter(names.is_duplicated())[0]
        raise InputError(f"Two columns are called {twice!r}. Merge or rename them.")
    order = names.arg_sort()
    lists = [lists[code] for code in order]
    entries = np.concatenate([np.empty(0, np.int64), *lists])
    return Baskets(names.gather(order), Lists.of(np.array([*map(len, lists)]), entries, baskets))


def _from_sparse(matrix: Any) -> Baskets:
    if matrix.ndim != 2 or not ((matrix := matrix.tocsc(copy=True)).data >= 0).all():
        raise InputError(
            "A sparse matrix needs a row for each basket, and no NaN or value below 0."
        )
    held = matrix > 0
    held.sum_duplicates()
    holders = Lists.of(np.diff(held.indptr), held.indices, held.shape[0])
    return Baskets(pl.Series(np.arange(held.shape[1])), holders)


def _from_table(table: Any) -> Baskets:
    labels = list(table.columns)
    is_polars = isinstance(table, pl.DataFrame)
    columns = table.get_columns() if is_polars else [column for _, column in table.items()]
    ticks = [_ticks(column.to_numpy()) for column in columns]
    others = [place for place, column in enumerate(ticks) if column is None]
    written = [str(label) for label in labels]
    pair = order_and_item(written)
    if pair is None or (len(columns) > 2 and ticks[pair[1]] is not None):
        numbered = others == [order_column(written)] and len(set(columns[others[0]])) == len(table)
        if not others or numbered:
            labels = [label for place, label in enumerate(labels) if place not in others]
            return _from_one_hot(labels, (tick for tick in ticks if tick is not None), len(table))
        if len(columns) == 1:
            return as_baskets(columns[0])
        if are_places(written) and _lists_words(columns):
            return _from_lists(list(zip(*(column.to_list() for column in columns), strict=True)))
        if pair is None and len(columns) == 2 and _may_count_items(written, columns):
            raise InputError(
                f"The columns {labels[0]!r} and {labels[1]!r} may count two items, or be an order "
                "and its item. Pass table > 0, or else name them 'order' and 'item'."
            )
        if len(columns) > 2 and pair is None:
            raise InputError(f"Column {labels[others[0]]!r} holds more than 0 and 1. {_FORMS}")
    orders, items = (columns[place] for place in pair or (0, 1))
    if (place := quantity_column(written)) not in (None, *(pair or (0, 1))):
        kept = ~returned(_quantities(columns[place]))
        orders, items = (c.filter(kept) if is_polars else c[kept] for c in (orders, items))
    return _from_long(*((orders, items) if is_polars else _from_pandas(orders, items)))


def _may_count_items(names: list[str], columns: list[Any]) -> bool:
    """Whether both hold numbers, and their names do not show a long table."""
    are_numbers = all(column.to_numpy().dtype.kind in "biuf" for column in columns)
    return are_numbers and order_column(names) != 0


def _lists_words(columns: list[Any]) -> bool:
    """Whether each row is a basket of words. Two columns are a long table if they share none."""
    if not all(column.to_numpy().dtype.kind == "O" for column in columns[:2]):
        return False
    first, second = ({*filter(lambda v: isinstance(v, str), column)} for column in columns[:2])
    return bool(first and second and (len(columns) > 2 or first & second))


def _quantities(column: Any) -> np.ndarray:
    values = column.to_numpy()
    if values.dtype.kind == "O":
        values = [np.nan if _is_missing(value) else value for value in values]
    try:
        return np.asarray(values, float)
    except TypeError, ValueError:
        raise InputError(
            f"Column {column.name!r} holds more than numbers. Convert it, or leave it out."
        ) from None


def _from_pandas(orders: Any, items: Any) -> tuple[pl.Series, pl.Series]:
    """Polars itself would need PyArrow for this."""
    long = orders.to_frame("order").assign(item=items.to_numpy()).explode("item")
    numbers, (codes, distinct) = long["order"].factorize()[0], long["item"].factorize()
    names = _names(distinct.tolist()).extend_constant(None, 1)  # a missing value's code is -1
    return pl.Series(str(orders.name), numbers).replace(-1, None), names.gather(codes)


def _from_long(orders: pl.Series, items: pl.Series) -> Baskets:
    if orders.has_nulls():
        row = orders.is_null().arg_true()[0]
        raise InputError(f"Row {row} has no {orders.name!r}. Fill it in, or drop the row.")
    long = pl.DataFrame({"order": orders, "item": items})
    if items.dtype == pl.List:  # a null keeps an empty basket's row
        long = long.with_columns(pl.col("item").list.concat(pl.lit(None, items.explode().dtype)))
        long = long.explode("item")
    return _from_column(long.group_by("order").agg("item")["item"])


def _is_missing(item: Any) -> bool:
    return item is None or type(item).__name__ in ("NAType", "NaTType") or item != item


def _ticks(values: np.ndarray) -> np.ndarray | None:
    """Where the values are 1, if each is 0, 1 or missing."""
    if values.dtype.kind == "O":
        if any(isinstance(value, Iterable) for value in values.flat):
            return None
        filled = [0 if _is_missing(value) else value for value in values.flat]
        values = np.reshape(filled, values.shape)
    if values.dtype.kind not in "iuf":
        return values if values.dtype == bool else None
    ones = values == 1
    return ones if (ones | (values == 0) | np.isnan(values)).all() else None
