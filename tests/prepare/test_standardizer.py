import numpy as np
import pytest

from keenfit.prepare.standardizer import Standardizer


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1.7e9, 1), (0, 1e200), (0, 1e-200)])
def test_units_make_no_difference(offset, unit):
    steps = np.arange(7.0)[:, None]  # mean 3, standard deviation 2
    assert Standardizer().fit_transform(offset + unit * steps) == pytest.approx((steps - 3) / 2)


def test_a_constant_column_is_not_magnified():
    assert Standardizer().fit([[0.1]] * 3).transform([[0.1], [1.1]]).tolist() == [[0], [1]]
