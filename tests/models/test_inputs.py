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


MIXED = pd.DataFrame({"size": STEPS / 2, "time": NANOSECONDS + STEPS, "flag": STEPS > 3})


@pytest.mark.parametrize(
    "X",
    [
        MIXED,
        MIXED.to_numpy(),
        MIXED.to_numpy().tolist(),
        pl.DataFrame(MIXED.to_dict("list")),
        pl.DataFrame(MIXED.to_dict("list")).cast({"time": pl.Datetime("ns")}).drop("flag"),
    ],
    ids=["pandas", "objects", "lists", "polars", "polars times"],
)
def test_floats_beside_such_integers_do_not_hide_them(X):
    with pytest.raises(InputError, match=f"Column (1|'time') .* Subtract {NANOSECONDS}"):
        LinearRegression().fit(X, STEPS)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_read_by_its_names(frame):
    columns = {"flag": STEPS % 3 == 0, "time": (1_700_000_000 + STEPS) * 10**9, "size": STEPS % 2.0}
    model = LinearRegression().fit(frame(columns), y := STEPS + 2 * columns["flag"])
    assert model.feature_names_in_.tolist() == list(columns)
    assert model.predict(frame(columns)) == pytest.approx(y)
    with pytest.raises(InputError, match="same order"):
        model.predict(frame(dict(sorted(columns.items()))))
    with pytest.raises(InputError, match="row 1, column 'size'"):
        model.predict(frame({"flag": [True, False], "time": [1, 2], "size": [1.0, None]}))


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
