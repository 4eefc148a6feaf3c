import numpy as np
import pytest
from scipy.spatial.distance import cdist

from keenfit.compute.wide_pairs import distance_sums


@pytest.mark.parametrize(("offset", "apart"), [(0, 1), (1e9, 1), (0, 1e7)])
def test_sums_lose_no_digits_to_offsets_or_far_groups(offset, apart):
    rng = np.random.default_rng(0)
    codes = np.sort(rng.integers(0, 7, 600))
    rows = offset + apart * rng.normal(size=(7, 40))[codes] + rng.normal(size=(600, 40))
    expected = cdist(rows, rows) @ np.eye(7)[codes]
    np.testing.assert_allclose(distance_sums(rows, codes, lambda _: None), expected, rtol=1e-12)
