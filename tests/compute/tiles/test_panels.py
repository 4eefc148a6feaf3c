import numpy as np
import pytest

from keenfit.compute.tiles.panels import Matrix, multiply, room_for_places


@pytest.mark.parametrize("skip_zeros", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("shape", [(1, 1, 1), (6, 9, 16), (13, 40, 33), (7, 3, 150)])
def test_products_of_whole_numbers_are_exact(shape, transposed, skip_zeros):
    (rows, depth, columns), rng = shape, np.random.default_rng(0)
    a = (rng.integers(-9, 9, (48, 48)) * (rng.random((48, 48)) < 0.1)).astype(np.float32)
    b, out = rng.integers(-9, 9, (2, 48, 160)).astype(np.float32)
    start = np.arange(160, dtype=np.float32)
    left = Matrix(a.ravel(), 1, 48) if transposed else Matrix(a.ravel(), 48, 1)
    target, right = Matrix(out.ravel(), 160, 1), Matrix(b.ravel(), 160, 1)
    multiply(target, left, right, start, shape, room_for_places((rows, depth)), skip_zeros)
    expected = start + (a.T if transposed else a)[:rows, :depth] @ b[:depth]
    np.testing.assert_array_equal(out[:rows, :columns], expected[:, :columns])
