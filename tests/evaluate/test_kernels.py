import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keenfit.evaluate.kernels import merge_places

scores = st.lists(st.integers(-8, 8), min_size=1, max_size=40).map(lambda v: np.sort(v) / 2)


@pytest.mark.parametrize("side", ["left", "right"])
@given(scores, scores)
def test_walking_finds_the_places_that_bisection_does(side, known, sought):
    assert merge_places(known, sought, side).tolist() == known.searchsorted(sought, side).tolist()
