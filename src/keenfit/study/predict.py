"""The whole job of `keenfit predict`: columns of results, from a file or from typed values."""

from collections.abc import Sequence
from math import isfinite, nan
from pathlib import Path
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.prepare.schema import Schema, listed, match_names
from keenfit.study.saved import open_model, reader_for

Columns = dict[str, np.ndarray]


def predict_data(
    model_path: Path, data: str, split: str | None, options: dict[str, Any]
) -> np.ndarray:
    """A prediction for each row of `data`, in order."""
    model = open_model(model_path)
    return model.predict(reader_for(model, options).inputs(data, split))


def predict_at(model_path: Path, typed: Sequence[str]) -> tuple[Columns, np.ndarray]:
    """The values of `--at` as columns, and a prediction for each row of them."""
    model = open_model(model_path)
    columns = typed_columns(typed, model.schema)
    return columns, model.predict(np.column_stack(list(columns.values())))


def typed_columns(typed: Sequence[str], schema: Schema) -> Columns:
    """Each input's values, in the model's order. A single value serves every row.

    >>> typed_columns(["rain=0", "temp=5,10"], Schema(("temp", "rain"), "sales", 2, named=True))
    {'temp': array([ 5., 10.]), 'rain': array([0., 0.])}
    """
    given: dict[str, list[float]] = {}
    for text in typed:
        name, has_name, values = text.rpartition("=")
        name = name.strip() if has_name or len(schema.inputs) > 1 else schema.inputs[0]
        column = match_names([name], schema.inputs).get(name)
        if column is None or column in given:
            raise InputError(
                f"--at {text}: give --at NAME=VALUE,VALUE,... once for each of the model's "
                f"inputs, which are {listed(schema.inputs)}."
            )
        given[column] = [_number(value, text) for value in values.split(",")]
    if missing := [name for name in schema.inputs if name not in given]:
        raise InputError(f"The model also needs {listed(missing)}. Give an --at for each input.")
    rows = max(map(len, given.values()))
    for name, numbers in given.items():
        if len(numbers) not in (1, rows):
            raise InputError(
                f"--at {name} has {len(numbers)} values, but another input has {rows}. "
                "Give as many for each, or a single one."
            )
    return {name: np.resize(given[name], rows) for name in schema.inputs}


def _number(value: str, text: str) -> float:
    try:
        number = float(value)
    except ValueError:
        number = nan
    if not isfinite(number):
        raise InputError(
            f"--at {text}: {value!r} is not a number. Separate values with commas, and write "
            "decimals with a point."
        )
    return number
