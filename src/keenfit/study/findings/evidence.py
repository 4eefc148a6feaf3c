"""What the findings share: a test of two models' losses, and ways to say things."""

import shlex

import numpy as np

from keenfit.report.wording import figure, label


def is_clearly_less(losses: np.ndarray, others: np.ndarray, by: float) -> bool:
    """Whether the mean loss is lower by this share of the other's, and by two standard errors."""
    gains = others - losses
    chance = 2 * gains.std() / np.sqrt(len(gains))
    return bool(gains.mean() > max(by * others.mean(), chance))


def said(metric: str, scores: dict[str, float]) -> str:
    return f"{label(metric)} {figure(metric, scores[metric])}"


def option(name: str, *values: object) -> str:
    """The option once for each value, as it is typed in a shell.

    >>> option("--drop", "id", "unit price")
    "--drop id --drop 'unit price'"
    """
    return " ".join(f"{name} {shlex.quote(str(value))}" for value in values)
