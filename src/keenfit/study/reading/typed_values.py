"""The rows that a user types with `--at`."""

from collections.abc import Sequence
from math import isfinite, nan

import numpy as np

from keenfit.data.frames import frame_table
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError
from keenfit.prepare.coding import code_table, label_names
from keenfit.prepare.column import DATE, Column
from keenfit.prepare.schema import Schema, listed, match_names
from keenfit.study.reading.new_data import NewRows
from keenfit.study.reading.reading_notes import about_strays


def typed_rows(typed: Sequence[str], schema: Schema) -> NewRows:
    """Each input's values, in the model's order. A single value serves every row.

    >>> typed_rows(["rain=0", "temp=5,10"], Schema(("temp", "rain"), "sales", 2, named=True)).shown
    {'temp': array([ 5., 10.]), 'rain': array([0., 0.])}
    """
    columns = {column.name: column for column in schema.used}
    given: dict[str, np.ndarray] = {}
    for text in typed:
        name, values = _name_and_values(text, schema.inputs)
        if name is None or name in given:
            raise InputError(
                f"--at {text}: give --at NAME=VALUE,VALUE,... once for each of the model's "
                f"inputs, which are {listed(schema.inputs)}."
            )
        given[name] = _values(values, columns[name], text)
    if missing := [name for name in columns if name not in given]:
        raise InputError(f"The model also needs {listed(missing)}. Give an --at for each input.")
    rows = max(map(len, given.values()))
    for name, cells in given.items():
        if len(cells) not in (1, rows):
            raise InputError(
                f"--at {name} has {len(cells)} values, but another input has {rows}. "
                "Give as many for each, or a single one."
            )
    shown = {name: np.resize(given[name], rows) for name in columns}
    table = frame_table(shown, ReadOptions(text=label_names(schema.used)))
    X, strays = code_table(table, schema.used)
    return NewRows(X, shown, list(about_strays(strays)))


def _name_and_values(text: str, inputs: Sequence[str]) -> tuple[str | None, str]:
    """A name and a label may both hold an equals sign, so each one is tried."""
    for at in (at for at, letter in enumerate(text) if letter == "="):
        if found := match_names([text[:at].strip()], inputs):
            return next(iter(found.values())), text[at + 1 :]
    return inputs[0] if len(inputs) == 1 and "=" not in text else None, text


def _values(values: str, column: Column, text: str) -> np.ndarray:
    cells = [values] if values in column.levels else values.split(",")
    if column.levels or column.kind == DATE:
        return np.array(cells, object)
    return np.array([_number(cell, text) if cell.strip() else nan for cell in cells])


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
