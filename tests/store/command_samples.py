"""The models that the commands save, from a synthetic table with a column of each kind."""

import datetime as dt
from contextlib import chdir
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl
from typer.testing import CliRunner

import keenfit
from keenfit.cli import app
from keenfit.data.memory import Budget

INPUTS = "size", "city", "day"

_IN_PARTS = "--memory=400MB"  # here it stands for parts of a few rows
_FIT = "fit old.csv --out m --model"
_UPDATE = "update m new.csv --forgetting 0.5"
COMMANDS = {
    "fit": [f"{_FIT} ridge --drop kind"],
    "fit-classes": [f"{_FIT} logistic --target kind --drop price --threshold 0.4 --delimiter ,"],
    "fit-in-parts": [f"{_FIT} lasso --drop kind {_IN_PARTS}"],
    "update": [f"{_FIT} linear --drop kind", _UPDATE],
    "cluster": ["cluster old.csv --out m -k 2 --ignore kind --ignore price"],
    "cluster-in-parts": [f"cluster old.csv --out m -k 2 --ignore kind --ignore price {_IN_PARTS}"],
    "compress": ["compress old.csv --out m --ignore kind --ignore price"],
}


def table(first, rows):
    step = np.arange(first, first + rows)
    size, city, day = step**2 * 7 % 53 / 4, step**2 % 7 % 3, step * 37 % 900
    price = 2 * size + 5 * city + step**2 * 13 % 61 / 2
    columns = {
        "size": pl.Series(size).scatter([2], None),
        "city": np.array(["Oslo", "Rome", "Lima"])[city],
        "day": [dt.date(2020, 1, 1) + dt.timedelta(int(days)) for days in day],
        "kind": np.where(price > 32, "dear", "cheap"),
        "price": price,
    }
    return pl.DataFrame(columns)


def saved_by(name):
    with TemporaryDirectory() as folder, chdir(folder):
        table(0, 240).write_csv("old.csv")
        table(240, 60).write_csv("new.csv")
        for command in COMMANDS[name]:
            budget = Budget(spare=20_000, part_cells=512) if _IN_PARTS in command else Budget.of()
            with patch.object(Budget, "of", return_value=budget):
                result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
            assert result.exit_code == 0, result.stderr
            assert ("Streamed" in result.stdout) == (_IN_PARTS in command), result.stdout
        return keenfit.load("m/model.keenfit")
