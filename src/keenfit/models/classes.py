"""A classifier's classes: their numbers, and what `class_weight` makes of their rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_number
from keenfit.compute.rows.blocks import Block
from keenfit.errors import InputError


def require_two_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise InputError(
            f"The rows to learn from hold only one class, {classes.tolist()[0]!r}. "
            "A classifier needs rows of two or more classes, with weights above 0."
        )


def numbers_of(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    try:
        return np.array([numbers[label] for label in labels.tolist()])
    except KeyError as error:
        raise InputError(f"y holds {error}, but the classes are {list(numbers)}.") from None


def with_class_weights(
    class_weight: Any, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> np.ndarray | None:
    """Each row's weight times its class's. "balanced" gives every class the same total.

    >>> with_class_weights("balanced", np.array(["a", "b"]), np.array([0, 0, 0, 1]), None)
    array([0.66666667, 0.66666667, 0.66666667, 2.        ])
    """
    if class_weight is None:
        return weights
    factors = class_factors(class_weight, classes, np.bincount(codes, weights, len(classes)))
    return factors[codes] if weights is None else weights * factors[codes]


def class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What each class's weights are multiplied by, given their `totals`."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        factors = _listed_weights(class_weight, classes.tolist())
    elif isinstance(class_weight, str) and class_weight == "balanced":
        each = totals.sum() / np.count_nonzero(totals)
        factors = np.divide(each, totals, out=np.zeros(len(classes)), where=totals > 0)
    else:
        raise InputError(
            f"class_weight must be None, 'balanced' or a dict of labels, not {class_weight!r}."
        )
    if not (factors * totals).any():
        raise InputError("class_weight leaves every row with a weight of 0. Raise one.")
    return factors


def times_factors(factors: np.ndarray, part: Block) -> Block:
    """A part whose y is class numbers, with each weight times its class's factor."""
    if not part.X.shape[0]:
        return part
    return part._replace(
        weights=factors.take(part.y) * (1 if part.weights is None else part.weights)
    )


def _listed_weights(class_weight: Mapping[Any, Any], labels: list[Any]) -> np.ndarray:
    # A fold may lack a listed class. But a stray label beside an unlisted class is a misspelling.
    stray = [label for label in class_weight if label not in labels]
    if stray and any(label not in class_weight for label in labels):
        raise InputError(f"class_weight names {stray[0]!r}, but the classes are {labels}.")
    return np.array(
        [check_number(f"class_weight[{label!r}]", class_weight.get(label, 1)) for label in labels]
    )


def refuse_balancing(class_weight: Any) -> None:
    """One batch does not show the classes' shares."""
    if isinstance(class_weight, str):
        raise InputError("partial_fit cannot balance classes. Give class_weight as a dict.")
