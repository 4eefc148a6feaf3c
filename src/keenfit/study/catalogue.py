"""The models that `fit` knows by name, simplest first. Importing this costs nothing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

REGRESSION, CLASSIFICATION = TASKS = ("regression", "classification")


class Family(NamedTuple):
    """A kind of model: the public names of its estimators, and how `fit` uses them."""

    regressor: str | None = None
    classifier: str | None = None
    standardize: bool = False
    settings: Mapping[str, Any] = {}
    # Whether it is tried unasked on data of so many rows and inputs.
    affordable: Callable[[int, int], bool] = lambda rows, inputs: True

    def estimator_for(self, task: str) -> str | None:
        return self.regressor if task == REGRESSION else self.classifier


def _few_terms(rows: int, inputs: int) -> bool:
    return inputs <= 30 and rows * inputs**4 <= 1e11  # degree 2 has about inputs² / 2 terms


def _few_pairs(rows: int, inputs: int) -> bool:
    return rows <= 100_000 and rows**2 * inputs <= 4e12  # each row may be compared with each


FAMILIES = {
    "linear": Family("LinearRegression"),
    "centroid": Family(classifier="NearestCentroid", standardize=True),
    "polynomial": Family(
        "PolynomialRegression", settings={"degree": "auto"}, affordable=_few_terms
    ),
    "knn": Family(
        "KNeighborsRegressor", "KNeighborsClassifier", True, {"n_neighbors": "auto"}, _few_pairs
    ),
}
