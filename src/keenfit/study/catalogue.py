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
    # Whether it is tried unasked on data of so many rows and inputs. None means never.
    affordable: Callable[[int, int], bool] | None = lambda rows, inputs: True
    # For a parameter that the estimator tunes: the estimator to use if the user sets it instead.
    untuned: Mapping[str, str] = {}
    # More settings, from the rows, the inputs and the inputs' size: 1, or the brightest pixel.
    suited: Callable[[int, int, float], Mapping[str, Any]] = lambda rows, inputs, size: {}
    # Without a penalty, a category's commonest level must be the baseline for the others.
    unpenalised: bool = False

    def estimator_for(self, task: str) -> str | None:
        return self.regressor if task == REGRESSION else self.classifier


def _few_terms(rows: int, inputs: int) -> bool:
    return inputs <= 30 and rows * inputs**4 <= 1e11  # degree 2 has about inputs² / 2 terms


def _small_gram(rows: int, inputs: int) -> bool:
    return min(rows, inputs) <= 1000  # dozens of matrices with that many rows are factorised


def _few_pairs(rows: int, inputs: int) -> bool:
    return rows <= 100_000 and rows**2 * inputs <= 4e12  # each row may be compared with each


def _few_steps(rows: int, inputs: int) -> bool:
    return rows * (inputs + 64) <= 1e8  # ten epochs or more, in every fold


def _logistic_penalty(rows: int, inputs: int, size: float) -> dict[str, Any]:
    if rows * inputs > 2e6:  # tuning takes dozens of fits
        return {"C": 1 / size**2}
    return {"Cs": tuple(10.0**power / size**2 for power in range(-3, 4))}


FAMILIES = {
    "linear": Family("LinearRegression", unpenalised=True),
    "ridge": Family(
        "RidgeCV",
        settings={"alphas": tuple(10 ** (half / 2) for half in range(-8, 17)), "standardize": True},
        affordable=_small_gram,
        untuned={"alpha": "Ridge"},
    ),
    "lasso": Family(
        "LassoCV",
        settings={"standardize": True},
        affordable=_small_gram,
        untuned={"alpha": "Lasso"},
    ),
    "logistic": Family(
        classifier="LogisticRegressionCV",
        settings={"standardize": True, "scoring": "neg_log_loss", "use_legacy_attributes": False},
        untuned=dict.fromkeys(["C", "l1_ratio", "penalty"], "LogisticRegression"),
        suited=_logistic_penalty,
    ),
    "descent": Family(
        "GradientDescentRegressor",
        "GradientDescentClassifier",
        standardize=True,
        settings={"alpha": 1e-4},  # so that separable classes have a finite optimum
        affordable=None,  # it would only repeat the exact solvers' fits
    ),
    "centroid": Family(classifier="NearestCentroid", standardize=True),
    "polynomial": Family(
        "PolynomialRegression", settings={"degree": "auto"}, affordable=_few_terms, unpenalised=True
    ),
    "knn": Family(
        "KNeighborsRegressor", "KNeighborsClassifier", True, {"n_neighbors": "auto"}, _few_pairs
    ),
    "mlp": Family("MLPRegressor", "MLPClassifier", affordable=_few_steps),
}
