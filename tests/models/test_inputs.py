from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from keenfit import InputError, LinearRegression, NearestCentroid, NearestNeighbors

STEPS = np.arange(10)
NANOSECONDS = 1_700_000_000_000_000_000


@pytest.mark.parametrize("kind", [LinearRegression, NearestCentroid])
@pytest.mark.parametrize("step", [1, 1000])
def test_integers_that_floats_would_blur_are_refused(kind, step):
    with pytest.raises(InputError, match=f"Column 1 .* Subtract {NANOSECONDS}"):
        kind().fit(np.c_[STEPS % 2, NANOSECONDS + step * STEPS], STEPS // 5)


@pytest.mark.parametrize("step", [1024, 10**9 + 1])
def test_large_integers_that_floats_tell_apart_are_fitted(step):
    model = LinearRegression().fit(np.c_[NANOSECONDS + step * STEPS], STEPS)
    assert model.coef_[0] * step == pytest.approx(1)


def test_neighbours_take_integers_of_any_size():
    model = NearestNeighbors(n_neighbors=1).fit(np.c_[NANOSECONDS + STEPS])
    assert model.kneighbors()[0].ravel().tolist() == [1] * 10


@pytest.mark.parametrize(
    ("frame", "value"),
    [(pd.DataFrame, "north"), (pl.DataFrame, "north"), (pd.DataFrame, datetime(2024, 3, 1))],
)
def test_a_column_that_is_not_numbers_is_named(frame, value):
    with pytest.raises(InputError, match=r"Column 'b' .*TableEncoder"):
        LinearRegression().fit(frame({"a": STEPS / 2, "b": [value] * 10}), STEPS)


def test_one_number_weighs_every_row():
    model = LinearRegression().fit(np.c_[STEPS], 3 * STEPS, sample_weight=2.0)
    assert model.coef_ == pytest.approx([3])
