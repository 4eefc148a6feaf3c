"""Dask arrays and frames as parts, on Dask's synchronous scheduler."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from keenfit.compute.dask import keeping
from keenfit.compute.dask.keeping import dask_parts
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts
from keenfit.compute.threads import thread_count
from keenfit.errors import InputError

X = np.arange(60.0).reshape(20, 3)
Y, W = np.array([f"label {row}" for row in range(20)], object), np.arange(20.0) / 4
TABLE = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=Y, w=W)


@pytest.fixture(autouse=True)
def synchronous():
    with dask.config.set(scheduler="synchronous"):
        yield


def unknown(values, chunks):
    return da.from_array(values, chunks)[da.ones(len(values), dtype=bool, chunks=chunks)]


def of_one_frame():
    frame = dd.from_pandas(pd.concat([TABLE, TABLE.assign(a=-1.0)], ignore_index=True), 5)
    frame = frame[frame.a >= 0]  # which empties some partitions
    return frame[["a", "b", "c"]], frame.y, frame.w


WAYS = {
    "alike": lambda: [da.from_array(each, 7) for each in (X, Y, W)],
    "across columns": lambda: (da.from_array(X, (6, 2)), da.from_array(Y, 9), da.from_array(W, 20)),
    "in memory": lambda: (da.from_array(X, (6, 3)), list(Y), pd.Series(W)),
    "empty chunks": lambda: (da.from_array(X, ((0, 5, 0, 15, 0), 3)), da.from_array(Y, 3), W),
    "unknown X": lambda: (unknown(X, 7), da.from_array(Y, 8), W),
    "unknown y": lambda: (da.from_array(X, 7), unknown(Y, 8), W),
    "all unknown": lambda: (unknown(X, 7), unknown(Y, 7), unknown(W, 3)),
    "one frame": of_one_frame,
    "frame and array": lambda: (of_one_frame()[0], Y, da.from_array(W, 4)),
}


def joined(parts):
    return [np.concatenate(side) for side in zip(*parts.each(Block._make), strict=True)]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("where", ["computed anew", "memory", "spill"])
def test_each_row_keeps_its_target_and_weight(way, where, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_HELD", 0 if where == "spill" else 10**6)
    parts = dask_parts(*WAYS[way](), keep=where != "computed anew")
    for found, given in zip(joined(parts), (X, Y, W), strict=True):
        np.testing.assert_array_equal(found, given)
    assert parts.n_columns == 3
    assert parts.names == (("a", "b", "c") if "frame" in way else None)
    assert list(parts.each(lambda _, n: n, range(len(parts)))) == list(range(len(parts)))
    assert len(parts.load(1).X) == len(parts.load(1).y)


def test_mixed_and_nullable_columns_become_floats():
    table = pd.DataFrame({"n": pd.array([1, None], "Int64"), "b": [True, False], "x": [0.5, 2]})
    part = dask_parts(dd.from_pandas(table, 1), None, 2, keep=True).load(0)
    np.testing.assert_array_equal(part.X, [[1, 1, 0.5], [np.nan, 0, 2]], strict=True)
    assert (part.y.shape, part.weights.tolist()) == ((2, 0), [2, 2])


def test_sparse_chunks_stay_sparse_in_the_spill(monkeypatch):
    monkeypatch.setattr(keeping, "MOST_HELD", 0)
    parts = dask_parts(da.from_array(X, 8).map_blocks(csr_matrix), W, None, keep=True)
    np.testing.assert_array_equal(parts.load(1).X.toarray(), X[8:16])


def test_a_frame_is_read_once_for_all_its_columns_and_passes():
    reads = Counter()

    def read(start):
        reads[start] += 1
        return TABLE[start : start + 5]

    frame = dd.from_map(read, range(0, 20, 5), meta=TABLE[:0])
    parts = dask_parts(frame[["a", "b"]], frame.y, frame.w, keep=True)
    joined(parts), joined(parts)
    assert reads == dict.fromkeys(range(0, 20, 5), 1)


class Nesting(NamedTuple):
    order: object

    def merge(self, later):
        return Nesting((self.order, later.order))


def test_summaries_merge_in_the_same_order_here_and_on_dask():
    def summarise(block):
        return Nesting(block.X[0, 0])

    sizes = (0,) * 17 + (1, 0, 1) * 90
    rows, ends = np.arange(180.0)[:, None], np.cumsum(sizes)
    loaders = [partial(Block, each, each) for each in np.split(rows, ends[:-1])]
    here = LocalParts(loaders, 1).map_merge(summarise, 5)
    there = dask_parts(da.from_array(rows, (sizes, 1)), None, None, keep=False)
    assert there.map_merge(summarise, 5) == here
    leaves = str(here.order).replace("np.float64", "").translate({40: None, 41: None})
    assert leaves == ", ".join(map(str, rows[:, 0]))


def test_a_task_has_one_core():
    parts = dask_parts(da.from_array(X, 10), None, None, keep=False)
    assert list(parts.each(lambda _: thread_count(8))) == [1, 1]
    assert thread_count(8) == 8


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda: (da.from_array(W, 5), W), "two dimensions"),
        (lambda: (da.from_array(X, 5), W[1:]), r"y has the shape \(19,\), but X has 20 rows"),
        (lambda: (dd.from_pandas(TABLE, 2), W), "Column 'y' of X holds text"),
        (lambda: (unknown(X, 7), unknown(W, 8)), "7 rows of X but 8 of y"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        joined(dask_parts(*given(), None, keep=True))
