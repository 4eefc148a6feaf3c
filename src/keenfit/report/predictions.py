"""Predictions, and their columns in CSV."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from keenfit.data.columns.names import unique_names
from keenfit.report.results import Finding
from keenfit.report.text import inert, printable

_MOST_CLASSES = 100  # with more, CSV has only the predicted class's probability


@dataclass(eq=False)
class Predictions:
    """`shown` are the columns that tell the rows apart: ids, files or typed values.

    `chances` has a column for each of `classes`, and `bounds` are a 95% interval's two ends.
    `counts` are of the rows with `unseen` labels, values `outside` the range, or `missing` ones.
    """

    shown: dict[str, np.ndarray]
    predicted: np.ndarray
    chances: np.ndarray | None = None
    classes: Any = None
    bounds: np.ndarray | None = None
    counts: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def predictions_csv(found: Predictions, screen: bool) -> tuple[bytes, bytes]:
    r"""The header and the rows. For a `screen`, control characters are spelt out.

    >>> predictions_csv(Predictions({"temp": np.array([5.0])}, np.array(["=1+1"])), screen=False)
    (b'temp,prediction\n', b"5.0,'=1+1\n")
    """

    def safe(text: str) -> str:
        return inert(printable(text) if screen else text)

    def cells(values: np.ndarray) -> pl.Series:
        if values.dtype.kind in "iuf":
            return pl.Series(values, nan_to_null=True)
        labels = values.tolist()
        spelling = {label: None if label is None else safe(str(label)) for label in set(labels)}
        return pl.Series([spelling[label] for label in labels], dtype=pl.String)

    results = _results(found)
    shown = [(name + "_input" * (name in results), x) for name, x in found.shown.items()]
    names, columns = zip(*shown, *results.items(), strict=True)
    named = zip(unique_names(list(map(safe, names))), map(cells, columns), strict=True)
    frame = pl.DataFrame(dict(named))
    return frame.clear().write_csv().encode(), frame.write_csv(include_header=False).encode()


def _results(found: Predictions) -> dict[str, np.ndarray]:
    outputs = found.predicted.reshape(len(found.predicted), -1).T
    results = {
        "prediction" + f"_{number}" * (len(outputs) > 1): values
        for number, values in enumerate(outputs, 1)
    }
    if found.bounds is not None:
        return results | {"lower": found.bounds[:, 0], "upper": found.bounds[:, 1]}
    if found.chances is None:
        return results
    if len(found.classes) > _MOST_CLASSES:
        return results | {"probability": found.chances.max(axis=1)}
    pairs = zip(found.classes.tolist(), found.chances.T, strict=True)
    return results | {f"probability_{label}": chances for label, chances in pairs}
