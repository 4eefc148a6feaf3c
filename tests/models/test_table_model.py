import numpy as np
import pandas as pd
import polars as pl
import pytest

import keenfit
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.schema import Schema


@pytest.fixture
def model(tmp_path):
    """Only once it is standardised does `flag` count beside `income`."""
    schema = Schema(("income", "flag"), "kind", 2, named=True)
    fitted = TableModel(keenfit.KNeighborsClassifier(1), schema, CodeEncoder(schema.used))
    keenfit.save(fitted.fit([[1000, 0], [2000, 1]], ["a", "b"]), tmp_path / "model")
    return keenfit.load(tmp_path / "model")


@pytest.mark.parametrize(
    "X",
    [
        [[1400, 1], [1600, 0]],
        np.array([[1400, 1], [1600, 0]], np.float32),
        pd.DataFrame([[1400, 1], [1600, 0]]),
        pd.DataFrame({"flag": [True, False], "kind": [None, None], "income": [1400, 1600]}),
        pl.DataFrame({"name": ["x", "y"], "flag": [1, 0], "income": [1400, 1600]}),
    ],
)
def test_a_loaded_model_takes_arrays_and_frames(model, X):
    assert model.predict(X).tolist() == ["b", "a"]
    assert model.predict_proba(X).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([1400, 1], r"pass \[row\]"),
        ([[1400, 1, 0]], "3 columns"),
        ([[1400, np.inf]], "infinite in row 0"),
        (pl.DataFrame({"income": [1], "kind": [1]}), "lacks 'flag'"),
        (pl.DataFrame({"income": [1, None], "flag": [0, np.inf]}, strict=False), "Row 1 .* 'flag'"),
    ],
)
def test_wrong_input_names_its_cause(model, X, cause):
    with pytest.raises(keenfit.InputError, match=cause):
        model.predict(X)


def test_a_model_of_straightened_images_has_no_equation_in_the_pixels():
    X = np.random.default_rng(0).random((30, 4))
    schema, deskew = Schema((*"abcd",), "y", 4, False), keenfit.augment.Deskew(shape=(2, 2))
    assert TableModel(keenfit.LinearRegression(), schema, deskew).fit(X, X[:, 0]).equation() is None
