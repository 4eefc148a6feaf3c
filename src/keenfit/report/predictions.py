"""Predictions as CSV."""

import numpy as np
import polars as pl

from keenfit.report.text import inert, printable


def predictions_csv(inputs: dict[str, np.ndarray], predicted: np.ndarray, screen: bool) -> bytes:
    r"""The `inputs`, then `prediction`, or `prediction_1` and so on if there are several.

    For a `screen`, control characters are spelt out.

    >>> predictions_csv({"temp": np.array([5.0])}, np.array(["=1+1"]), screen=False)
    b"temp,prediction\n5.0,'=1+1\n"
    """

    def safe(text: str) -> str:
        return inert(printable(text) if screen else text)

    def cells(values: np.ndarray) -> pl.Series:
        if values.dtype.kind in "iuf":
            return pl.Series(values)
        labels = values.tolist()
        spelling = {label: safe(str(label)) for label in set(labels)}
        return pl.Series([spelling[label] for label in labels])

    outputs = predicted.reshape(len(predicted), -1).T
    columns = {
        safe(name) + "_input" * (name == "prediction"): cells(x) for name, x in inputs.items()
    }
    for number, values in enumerate(outputs, 1):
        columns["prediction" + f"_{number}" * (len(outputs) > 1)] = cells(values)
    return pl.DataFrame(columns).write_csv().encode()
