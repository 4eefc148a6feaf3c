"""What the figures of a fit through its points share."""

import re
from typing import Any

import numpy as np

from keenfit.evaluate.metrics.regression import r2_score, root_mean_squared_error
from keenfit.models.table_model import TableModel
from keenfit.plot.figure import Trace
from keenfit.plot.style import dots
from keenfit.plot.text import hover, number, shorten

_LONGEST_EQUATION = 330


def equation_note(model: Any, names: list[str], target: str) -> str:
    """The model's equation, if it has one. A very long one is cut between two terms."""
    if not hasattr(model, "equation"):
        return ""
    if isinstance(model, TableModel):  # which knows its own names
        equation = model.equation() or ""
    else:
        equation = model.equation([shorten(name, 24) for name in names], shorten(target, 24))
    equation = re.sub(r" ([-+]) (?=[\d.e+-]+\))", r"\1", equation)  # no line ends in (x - 2010)
    if len(equation) > _LONGEST_EQUATION:
        return re.sub(r" [-+] (?!.* [-+] ).*$", " + …", equation[:_LONGEST_EQUATION])
    return equation


def errors(y: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """RMSE and R². The second is undefined, with no warning, if y never varies."""
    r2 = r2_score(y, predicted) if y.min() < y.max() else np.nan
    return root_mean_squared_error(y, predicted), r2


def error_note(rmse: float, r2: float) -> str:
    return f"RMSE {number(rmse)}, R² {number(r2)}"


def points(x: np.ndarray, y: np.ndarray, rows: np.ndarray, x_name: str, y_name: str) -> Trace:
    """These rows as dots that tell their row number on hover."""
    return {
        "x": x[rows],
        "y": y[rows],
        "customdata": rows,
        "mode": "markers",
        "marker": dots(len(rows)),
        "hovertemplate": hover(("row", "customdata"), (x_name, "x"), (y_name, "y")),
    }
