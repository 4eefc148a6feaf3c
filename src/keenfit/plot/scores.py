"""A classifier's scores as one or more questions of the form "this class, or another?"."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_column, check_rows
from keenfit.evaluate.labels import encode
from keenfit.evaluate.metrics.probability import class_columns
from keenfit.plot.classes import class_labels
from keenfit.plot.style import MOST_LINES
from keenfit.plot.text import shorten


class Contest(NamedTuple):
    """The class called `name` against `rival`."""

    name: str
    rival: str
    positive: np.ndarray
    scores: np.ndarray


def contests(y_true: Any, y_score: Any, pos_label: Any, labels: Any, names: Any) -> list[Contest]:
    """One for `pos_label`, or for the second of two classes, or else one for each class."""
    scores = as_array(y_score, "y_score")
    scores = scores.reshape(len(scores), -1)
    if scores.shape[1] > 1 or labels is not None:
        classes, codes = class_columns(y_true, labels, max(2, scores.shape[1]))
    else:
        classes, codes = encode(as_column(y_true, "y_true"), "y_true")
    check_rows(len(codes), scores, "y_score")
    present = np.flatnonzero(np.bincount(codes))
    if len(present) < 2:
        raise InputError("y_true holds one class only. Pass rows of two classes or more.")
    if pos_label is not None:
        if pos_label not in classes[present].tolist():
            raise InputError(f"No row of y_true is {pos_label!r}. Check pos_label.")
        chosen = [classes.tolist().index(pos_label)]
    elif len(classes) > 2 and scores.shape[1] == 1:
        raise InputError(
            f"y_true has {len(classes)} classes. Give a column of scores for each, or pos_label."
        )
    else:
        chosen = [1] if len(classes) == 2 else present.tolist()
    if len(chosen) > MOST_LINES:
        raise InputError(f"{len(chosen)} curves are too many to read. Choose one with pos_label.")
    called = class_labels(classes, names)
    return [
        Contest(
            called[code],
            called[1 - code] if len(classes) == 2 else "the rest",
            codes == code,
            scores[:, min(code, scores.shape[1] - 1)],
        )
        for code in chosen
    ]


def subject_note(asked: list[Contest]) -> str:
    if len(asked) > 1:
        return "Each class against the rest."
    return f"The positive class is {shorten(asked[0].name)}." if asked else ""


def joined_frames(results: list[Any], asked: list[Contest]) -> pl.DataFrame:
    """The results' numbers, with a `label` column if there are several."""
    if len(results) == 1:
        return results[0].to_frame()
    return pl.concat(
        result.to_frame().select(pl.lit(contest.name).alias("label"), pl.all())
        for result, contest in zip(results, asked, strict=True)
    )
