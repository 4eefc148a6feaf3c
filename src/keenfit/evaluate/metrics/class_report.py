"""Precision, recall and F1 of each class, as one table."""

from typing import Any

from keenfit.errors import InputError
from keenfit.evaluate.metrics.classification import RATES, class_counts, rate

_COLUMNS = ("precision", "recall", "f1-score", "support")


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: Any = "warn",
) -> Any:
    """Each class's scores and their averages, as text or, with `output_dict`, as a dict.

    >>> classification_report(["a", "a", "b"], ["a", "b", "b"], output_dict=True)["b"]["precision"]
    0.5
    """
    every_class = class_counts(y_true, y_pred, sample_weight)
    counts = every_class if labels is None else every_class.select(labels)
    names = [str(name) for name in (counts.labels if target_names is None else target_names)]
    if len(names) != len(counts.labels):
        raise InputError(
            f"target_names has {len(names)} names for {len(counts.labels)} classes. "
            "List the classes that they name in labels."
        )
    rates = [rate(counts, name, None, zero_division) for name in RATES]
    classes = list(zip(names, *rates, counts.actual, strict=True))
    averages = [
        (
            f"{average} avg",
            *(rate(counts, name, average, zero_division, quiet=True) for name in RATES),
            counts.actual.sum(),
        )
        for average in ("micro", "macro", "weighted")
    ]
    if set(counts.labels.tolist()) >= set(every_class.labels.tolist()):
        averages[0] = ("accuracy", None, None, *averages[0][3:])
    return _as_dict(classes + averages) if output_dict else _as_text(classes, averages, digits)


def _as_dict(rows: list[Any]) -> dict[str, Any]:
    report = {
        name: row[2] if row[0] is None else dict(zip(_COLUMNS, map(float, row), strict=True))
        for name, *row in rows
    }
    if len(report) < len(rows):
        raise InputError("Two rows of the report have the same name. Give other target_names.")
    return report


def _as_text(classes: list[Any], averages: list[Any], digits: int) -> str:
    width = max(digits, *(len(row[0]) for row in classes + averages))

    def line(name: str, *cells: str) -> str:
        return " ".join([name.rjust(width) + " ", *(cell.rjust(9) for cell in cells)]) + "\n"

    def lines(rows: list[Any]) -> str:
        return "".join(
            line(name, *("" if x is None else f"{x:.{digits}f}" for x in rates), str(round(n, 6)))
            for name, *rates, n in rows
        )

    return "\n".join([line("", *_COLUMNS), lines(classes), lines(averages)])
