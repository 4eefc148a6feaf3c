"""The models that `fit` knows by name, simplest first. Importing this costs nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

REGRESSION, CLASSIFICATION = TASKS = ("regression", "classification")


class Scale(NamedTuple):
    """What a model's settings must suit."""

    rows: int  # the fewest that it is trained on
    inputs: int
    size: float  # of the inputs: 1, or the brightest pixel
    classes: int  # 0 for regression
    spread: float  # of a numeric target


class Tuning(NamedTuple):
    """A parameter, and the values to try, from the most cautious on."""

    parameter: str
    values: Callable[[Scale], Sequence[Any]]


class Family(NamedTuple):
    """A kind of model: the public names of its estimators, and how `fit` uses them."""

    regressor: str | None = None
    classifier: str | None = None
    standardize: bool = False
    settings: Mapping[str, Any] = {}
    table_settings: Mapping[str, Any] = {}  # more of them, unless the inputs are pixels
    # Whether it is tried unasked on data of so many rows and inputs. None means never.
    affordable: Callable[[int, int], bool] | None = lambda rows, inputs: True
    # The fewest rows and inputs on which it is tried unasked. On fewer it is not worth compiling.
    fewest: tuple[int, int] = (0, 0)
    # What is tuned on the study's folds, unless the user sets it.
    tuning: Tuning | None = None
    synonyms: tuple[str, ...] = ()  # other settings that fix the tuned one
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


def _ridge_alphas(scale: Scale) -> list[float]:
    powers = (5, 4, 3, 2.5, 2, 1.5, 1, 0.5, 0, -1, -2, -4)
    return [_rounded(10**power * scale.size**2) for power in powers]


def _lasso_alphas(scale: Scale) -> list[float]:
    powers = (0, -0.5, -0.75, -1, -1.25, -1.5, -1.75, -2, -2.33, -2.67, -3)
    return [_rounded(10**power * scale.size * scale.spread) for power in powers]


def _logistic_cs(scale: Scale) -> list[float]:
    if scale.rows * scale.inputs * scale.classes > 2e7:  # each value costs five slow fits
        return [1 / scale.size**2]
    return [_rounded(10**power / scale.size**2) for power in (-3, -2, -1, -0.5, 0, 1, 2)]


def _neighbour_counts(scale: Scale) -> list[int]:
    counts = (65, 45, 30, 20, 15, 10, 7, 5, 4, 3, 2, 1)
    return [k for k in counts if k <= max(1, scale.rows // 3)]


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


FAMILIES = {
    "linear": Family("LinearRegression", unpenalised=True),
    "ridge": Family(
        "Ridge", standardize=True, affordable=_small_gram, tuning=Tuning("alpha", _ridge_alphas)
    ),
    "lasso": Family(
        "Lasso",
        standardize=True,
        affordable=_small_gram,
        fewest=(0, 3),
        tuning=Tuning("alpha", _lasso_alphas),
    ),
    "logistic": Family(
        classifier="LogisticRegression",
        standardize=True,
        tuning=Tuning("C", _logistic_cs),
        synonyms=("alpha",),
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
        "KNeighborsRegressor",
        "KNeighborsClassifier",
        standardize=True,
        affordable=_few_pairs,
        tuning=Tuning("n_neighbors", _neighbour_counts),
    ),
    "mlp": Family(
        "MLPRegressor",
        "MLPClassifier",
        standardize=True,
        table_settings={"standardize": False},  # it would magnify the flags of rare labels
        affordable=_few_steps,
        fewest=(100, 0),
    ),
}
