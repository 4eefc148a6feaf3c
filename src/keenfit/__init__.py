"""Classical machine learning that is right by default, explains itself, and is fast on a CPU."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `keenfit --help` imports neither Numba nor scikit-learn.
_HOMES = {
    "InputError": "errors",
    "KeenfitWarning": "errors",
    "ModelFileError": "errors",
    "bias_variance": "evaluate.resampling",
    "learning_curve": "evaluate.curves",
    "validation_curve": "evaluate.curves",
    "cross_validate": "evaluate.cross_validation",
    "split": "evaluate.splits",
    "load_dataset": "data.datasets",
    "read_baskets": "data.baskets",
    "read_idx": "data.idx",
    "read_table": "data.reading",
    "TableEncoder": "prepare.table_encoder",
    "association_rules": "models.rules.rules",
    "frequent_itemsets": "models.rules.itemsets",
    "recommend": "models.rules.recommendation",
    "GradientDescentClassifier": "models.linear.descent.classifier",
    "GradientDescentRegressor": "models.linear.descent.regressor",
    "KMeans": "models.cluster.kmeans",
    "KNeighborsClassifier": "models.neighbors.classifier",
    "KNeighborsRegressor": "models.neighbors.regressor",
    "LinearRegression": "models.linear.regression",
    "ElasticNet": "models.linear.penalised.elastic_net",
    "ElasticNetCV": "models.linear.penalised.elastic_net_cv",
    "Lasso": "models.linear.penalised.elastic_net",
    "LassoCV": "models.linear.penalised.elastic_net_cv",
    "Ridge": "models.linear.penalised.ridge",
    "RidgeCV": "models.linear.penalised.ridge_cv",
    "lasso_path": "models.linear.penalised.elastic_net",
    "LogisticRegression": "models.linear.logistic.regression",
    "LogisticRegressionCV": "models.linear.logistic.cross_validated",
    "Autoencoder": "models.neural.autoencoder",
    "MLPClassifier": "models.neural.mlp",
    "MLPRegressor": "models.neural.mlp",
    "NearestCentroid": "models.neighbors.centroid",
    "NearestNeighbors": "models.neighbors.nearest",
    "PolynomialRegression": "models.linear.polynomial",
    "load": "store.model_file",
    "save": "store.model_file",
    "fit": "study.fit",
    "Study": "study.study",
}
_MODULES = ("augment", "metrics", "plot")

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
