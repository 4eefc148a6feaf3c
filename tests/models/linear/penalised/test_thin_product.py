import numpy as np
import pytest

from keenfit.models.linear.penalised.thin_product import thin_product


@pytest.mark.parametrize("shape", [(1, 1), (13, 7), (100, 11_003)], ids=str)
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda X: X[::2, ::3]])
@pytest.mark.parametrize("rows", [2, 9, 16])
def test_equals_the_plain_product(shape, layout, rows):
    rng = np.random.default_rng(0)
    X = layout(rng.integers(-9, 9, shape).astype(float))
    R = rng.integers(-9, 9, (rows, len(X))).astype(float)
    np.testing.assert_array_equal(thin_product(R, X, 2), R @ X)
