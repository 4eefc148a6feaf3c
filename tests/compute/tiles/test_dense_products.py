import numpy as np
import pytest
from numpy.testing import assert_array_equal

from keenfit.compute.jit import jit
from keenfit.compute.tiles.products import add_dots, add_product


@jit
def add_both_ways(out, a, b, turned):
    add_product(out, a, b)
    add_dots(out, a, turned)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_height_gives_the_exact_product_of_small_integers(dtype):
    rng = np.random.default_rng(0)
    for rows in range(1, 15):
        a, b, start = (rng.integers(-9, 9, s) for s in [(rows, 48), (48, 128), (rows, 128)])
        out = start.astype(dtype)
        add_both_ways(out, a.astype(dtype), b.astype(dtype), b.T.astype(dtype, order="C"))
        assert_array_equal(out, start + 2 * a @ b)
