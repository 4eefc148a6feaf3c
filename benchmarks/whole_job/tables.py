"""Eight public tables, what an analyst would know of each, and their splits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from sklearn.model_selection import GroupShuffleSplit

from benchmarks.harness.data import public_data


class Table(NamedTuple):
    """`dropped` are the ids, free text and leaks. Only the careful pipeline is told of them."""

    file: str
    target: str
    metric: str
    dropped: tuple[str, ...] = ()
    reading: Mapping[str, Any] = {}


_ADULT = {"names": [*(f"x{i}" for i in range(14)), "income"], "skipinitialspace": True}
_PENGUIN_NOTES = ("studyName", "Sample Number", "Individual ID", "Date Egg", "Comments")

TABLES = {
    "titanic": Table(
        "titanic_train.csv", "Survived", "roc_auc", ("PassengerId", "Name", "Ticket", "Cabin")
    ),
    "wine": Table("winequality-red.csv", "quality", "r2", reading={"sep": ";"}),
    "penguins": Table("penguins_raw.csv", "Species", "accuracy", _PENGUIN_NOTES),
    "ames": Table("ames_train.csv", "SalePrice", "r2", ("Id",)),
    "telco": Table("Telco-Customer-Churn.csv", "Churn", "roc_auc", ("customerID",)),
    "california": Table("california_housing.csv", "median_house_value", "r2"),
    "bike": Table("bike_hour.csv", "cnt", "r2", ("instant", "dteday", "casual", "registered")),
    "adult": Table("adult.data", "income", "roc_auc", reading=_ADULT),
}


def write_split(table: Table, seed: int, folder: Path) -> tuple[Path, Path]:
    """Four fifths of the rows and the rest, as plain CSV. Copies of a row stay on one side."""
    path = public_data(f"tables/{table.file}")
    if path is None:
        raise SystemExit(f"Set KEENFIT_TEST_DATA to a folder that has tables/{table.file}.")
    rows = pd.read_csv(path, keep_default_na=False, na_values=["", " ", "NA", "?"], **table.reading)
    copies = pd.util.hash_pandas_object(rows, index=False)
    parts = next(GroupShuffleSplit(1, test_size=0.2, random_state=seed).split(rows, groups=copies))
    files = folder / "train.csv", folder / "test.csv"
    for part, file in zip(parts, files, strict=True):
        rows.iloc[part].to_csv(file, index=False)
    return files
