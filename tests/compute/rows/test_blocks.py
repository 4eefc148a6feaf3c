from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keenfit.compute.rows.blocks import ArrayBlocks, Block


class Seen(NamedTuple):
    """A summary that keeps its blocks, in the order of merging."""

    blocks: list

    def merge(self, later):
        return Seen(self.blocks + later.blocks)


@given(st.integers(1, 40), st.integers(1, 50), st.integers(1, 3), st.booleans())
def test_blocks_are_views_of_fixed_bounds_merged_in_order(count, rows, n_jobs, weighted):
    X, y = np.arange(2.0 * count).reshape(count, 2), np.arange(count)
    source = ArrayBlocks(Block(X, y, y + 0.5 if weighted else None), n_jobs)
    seen = source.map_merge(lambda block: Seen([block]), rows).blocks
    assert source.n_columns == 2
    assert [block.y[0] for block in seen] == list(range(0, count, rows))
    assert np.array_equal(np.vstack([block.X for block in seen]), X)
    for block in seen:
        assert np.shares_memory(block.X, X)
        assert np.array_equal(block.weights, block.y + 0.5) if weighted else block.weights is None
