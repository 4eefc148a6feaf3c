import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import keenfit
from keenfit import InputError, KeenfitWarning, TableEncoder


def features(encoder, data):
    return dict(
        zip(encoder.get_feature_names_out(), encoder.transform(data).T.tolist(), strict=True)
    )


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, lambda d: pd.DataFrame(d).to_numpy()])
def test_agrees_with_a_scikit_learn_pipeline(form, tmp_path):
    rng = np.random.default_rng(0)
    data = {
        "a": np.where(rng.random(300) < 0.2, np.nan, rng.exponential(9, 300)),
        "c": rng.choice([*"pqrs"], 300, p=[0.5, 0.3, 0.18, 0.02]).tolist(),
        "b": rng.normal(2000, 5, 300),
    }
    train, new = ({k: v[part] for k, v in data.items()} for part in (np.s_[:200], np.s_[200:]))
    new["c"][0] = "unseen"
    oracle = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["a", "b"]),
        (MissingIndicator(), ["a"]),
        (OneHotEncoder(min_frequency=10, handle_unknown="infrequent_if_exist"), ["c"]),
    ).fit(pd.DataFrame(train))
    keenfit.save(TableEncoder(min_frequency=10).fit(form(train)), tmp_path / "encoder")
    actual = keenfit.load(tmp_path / "encoder").transform(form(new))
    assert_allclose(actual, oracle.transform(pd.DataFrame(new)), atol=1e-10)


ROWS = range(40)


@pytest.mark.parametrize(
    ("name", "cells", "kind", "reason"),
    [
        ("instant", list(ROWS), "id", "a row counter"),
        ("day", list(ROWS), "number", None),
        ("x1", list(ROWS), "number", None),
        ("NO", [i // 2 for i in ROWS], "number", None),
        ("index", [7 * i for i in ROWS], "id", "an id"),
        ("built", [1980 + i for i in ROWS], "number", None),
        ("paid", [7 * i for i in ROWS], "number", None),
        ("CustomerID", [7 * i for i in ROWS], "id", "an id"),
        ("store_id", [i % 4 for i in ROWS], "category", None),
        ("code", [f"A-{i}" for i in ROWS], "id", "an id"),
        ("remark", [f"call back at {i}" for i in ROWS], "text", "free text"),
        ("weight", [f"{i / 2} kg" for i in ROWS], "number", None),
        ("land", ["NO"] * 40, "category", "constant"),
        ("ticked", ["x", None] * 20, "category", None),
        ("blank", [None] * 40, "number", "empty"),
        ("flag", [True, False] * 20, "category", None),
        ("grade", pd.Categorical([1, 2, 3, 4] * 10), "category", None),
        ("count", pd.array([1, 5, None, 4] * 10, "Int64"), "number", None),
        ("seen", pd.date_range("2024-01-01", periods=40, tz="UTC"), "date", None),
    ],
)
def test_kinds(name, cells, kind, reason):
    frame = pd.DataFrame({name: cells, "x": np.sqrt(ROWS)})
    encoder = TableEncoder().fit(frame)
    assert (encoder.columns_[0].kind, encoder.columns_[0].reason) == (kind, reason)
    assert (encoder.transform(frame).shape[1] > 1) == (reason is None)


def test_kinds_can_be_given():
    data = {
        "id": [1, 2, 3],
        "zip": [10, 20, 30],
        "on": [20240101, 20240103, 20240102],
        "x": [1, 5, 2],
    }
    kinds = {"id": "number", "zip": "category", "on": "date", "x": "text"}
    found = features(TableEncoder(scale=False, kinds=kinds).fit(data), data)
    assert list(found) == ["id", "days(on)", "zip=10", "zip=20", "zip=30"]
    assert found["days(on)"][0] == (dt.date(2024, 1, 1) - dt.date(1970, 1, 1)).days
    for wrong, words in [({"zp": "id"}, "Did you mean 'zip'"), ({"x": "int"}, "must be one of")]:
        with pytest.raises(InputError, match=words):
            TableEncoder(kinds=wrong).fit(data)


def test_new_rows_are_parsed_as_the_training_rows_were():
    train = {
        "city": ["New York", "new york ", "New York", "007", None, "007"],
        "day": ["13/01/1970"] + ["14/01/1970"] * 5,
        "x": [1, 2, 3, 4, 5, 90],
    }
    encoder = TableEncoder(scale=False).fit(train)
    new = {"X": ["7", "oops", "8"], "day": ["02/01/1970"] * 3, "city": ["NEW  YORK", "7", "Oslo"]}
    with pytest.warns(KeenfitWarning, match="Row 1 of column 'X': 'oops'"):
        assert features(encoder, new) == {
            "days(day)": [1, 1, 1],
            "x": [7, 3.5, 8],
            "city=007": [0, 1, 0],
            "city=New York": [1, 0, 0],
            "city=<missing>": [0, 0, 0],
        }
    with pytest.raises(InputError, match="lacks 'day'"):
        encoder.transform({"city": ["a"], "x": [1]})


def test_the_levels_are_capped_and_may_have_a_baseline():
    data = {"c": [*"aaaabbbccde"]}
    found = features(
        TableEncoder(max_categories=3, drop_commonest=True).fit(data), {"c": [*"abcz"]}
    )
    assert found == {"c=b": [0, 1, 0, 0], "c=<other>": [0, 0, 1, 1]}


def test_dates_carry_the_seasons_and_the_weekends():
    days = pd.date_range("2020-01-01", "2023-12-31")
    y = 5 * np.sin(2 * np.pi * days.day_of_year / 365.25 + 1) + 3 * (days.day_of_week >= 5)
    frame = pd.DataFrame({"day": days})
    model = make_pipeline(TableEncoder(), keenfit.LinearRegression()).fit(frame[:900], y[:900])
    assert_allclose(model.predict(frame[900:]), y[900:], atol=0.15)


def test_frames_come_out_with_the_features_names():
    frame = pd.DataFrame({"age": [20.0, 30, 50], "sex": [*"fmf"]}, index=[7, 8, 9])
    encoded = TableEncoder().set_output(transform="pandas").fit_transform(frame)
    assert encoded.columns.tolist() == ["age", "sex=m"]
    assert_array_equal(encoded.index, frame.index)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("Obs", range(1, 17), "id"),
        ("Sr. No.", range(1, 17), "id"),
        ("invoice", range(1001, 1041), "id"),
        ("Jahr", range(1971, 2011), "number"),
        ("dose", range(20, 60), "number"),
        ("column_1", [3, 17, 4, 90, 12], "id"),  # the index of a frame that was filtered
        ("column_1", [1990, 1995, 2000], "number"),
        ("sale_date", [20240131, 20231201, None], "date"),
        ("sale_date", [20240131, 20231299], "number"),
        ("amount", [20240131, 20231201], "number"),
    ],
)
def test_counters_and_dates_among_whole_numbers(name, values, kind):
    frame = pl.DataFrame({name: list(values), "size": np.arange(len(values)) ** 2 / 3})
    assert TableEncoder().fit(frame).columns_[0].kind == kind


@pytest.mark.parametrize("flags", [[1, 0], ["Yes", "no"], ["TRUE", "FALSE"], [1.0, 0.0]])
def test_a_flag_and_its_name_may_be_written_in_another_way(flags):
    encoder = TableEncoder().fit({"is_member": [True, False, False]})
    assert encoder.transform({"Is Member": flags}).tolist() == [[1], [0]]


@pytest.mark.parametrize("value", [3, "Oslo", np.float64(3)])
def test_a_single_value_is_no_column(value):
    with pytest.raises(InputError, match="For one row, write"):
        TableEncoder().fit({"a": value})


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frames_plain_numbers_are_judged_as_any_other_column(library):
    rng = np.random.default_rng(0)
    columns = {
        "size": np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40)),
        "rooms": rng.integers(5, size=40).astype(np.int8),
        "line": np.arange(1, 41),
        "town": rng.choice(["Ely", "Rye"], 40).tolist(),
        "shop_id": rng.integers(3, size=40),
        "date": 20240101 + rng.integers(28, size=40),
        "same": np.ones(40),
        "zone": rng.integers(4, size=40),
    }
    plain, framed = (TableEncoder(kinds={"8": "category"}) for _ in range(2))
    expected, frame = plain.fit_transform(columns), library.DataFrame(columns)
    np.testing.assert_array_equal(framed.fit_transform(frame), expected)
    assert framed.columns_ == plain.columns_
    np.testing.assert_array_equal(framed.transform(frame[list(columns)[::-1]]), expected)
