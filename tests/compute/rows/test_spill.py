import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts
from keenfit.compute.rows.spill import Spill
from keenfit.errors import InputError


class Rows(NamedTuple):
    count: int

    def merge(self, later):
        return Rows(self.count + later.count)


@pytest.fixture
def spill(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    yield (made := Spill())
    made.close()


def test_rows_come_back_unchanged_in_the_narrowest_type(spill, tmp_path):
    late = np.r_[np.ones(99), 0.1]
    columns = [[0, 255], [0, 256], [np.nan, 0.5], [0.1, 1], [1e300, 0], late, []]
    blocks = [Block(np.array(x, float)[:, None], np.arange(len(x))) for x in columns]
    source = LocalParts([lambda block=block: block for block in blocks], 1)
    parts, rows = spill.keep(source, lambda block: (block, Rows(len(block.y))), 1)
    assert rows.count == 110 and not any(tmp_path.iterdir())
    assert list(parts.each(lambda part: part.X.itemsize))[:6] == [1, 4, 4, 8, 8, 8]
    for number, block in enumerate(blocks):
        np.testing.assert_array_equal(parts.load(number).X, block.X)
        np.testing.assert_array_equal(parts.load(number).y, block.y)


def test_a_full_disk_is_named(spill, tmp_path):
    with Path("/dev/full").open("wb") as full:
        os.dup2(full.fileno(), spill._file.fileno())
    with pytest.raises(InputError, match=f"no room in {tmp_path}.*TMPDIR"):
        spill.put(np.ones(3))
