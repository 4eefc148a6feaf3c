"""Classical machine learning that is right by default, explains itself, and is fast on a CPU."""

# Names load on first use, so that `keenfit --help` imports neither Numba nor scikit-learn.
lazy from keenfit import augment, metrics, plot
lazy from keenfit.data.baskets.reading import read_baskets
lazy from keenfit.data.images.datasets import load_dataset
lazy from keenfit.data.images.idx import read_idx
lazy from keenfit.data.reading import read_table
lazy from keenfit.errors import InputError, KeenfitWarning, ModelFileError
lazy from keenfit.evaluate.splitting.splits import split
lazy from keenfit.evaluate.validation.cross_validation import cross_validate
lazy from keenfit.evaluate.validation.curves import learning_curve, validation_curve
lazy from keenfit.evaluate.validation.resampling import bias_variance
lazy from keenfit.models.cluster.kmeans import KMeans
lazy from keenfit.models.linear.descent.classifier import GradientDescentClassifier
lazy from keenfit.models.linear.descent.regressor import GradientDescentRegressor
lazy from keenfit.models.linear.logistic.cross_validated import LogisticRegressionCV
lazy from keenfit.models.linear.logistic.regression import LogisticRegression
lazy from keenfit.models.linear.penalised.elastic_net import ElasticNet, Lasso, lasso_path
lazy from keenfit.models.linear.penalised.elastic_net_cv import ElasticNetCV, LassoCV
lazy from keenfit.models.linear.penalised.ridge import Ridge
lazy from keenfit.models.linear.penalised.ridge_cv import RidgeCV
lazy from keenfit.models.linear.polynomial import PolynomialRegression
lazy from keenfit.models.linear.regression import LinearRegression
lazy from keenfit.models.neighbors.centroid import NearestCentroid
lazy from keenfit.models.neighbors.classifier import KNeighborsClassifier
lazy from keenfit.models.neighbors.nearest import NearestNeighbors
lazy from keenfit.models.neighbors.regressor import KNeighborsRegressor
lazy from keenfit.models.neural.autoencoder import Autoencoder
lazy from keenfit.models.neural.mlp import MLPClassifier, MLPRegressor
lazy from keenfit.models.rules.itemsets import frequent_itemsets
lazy from keenfit.models.rules.recommendation import recommend
lazy from keenfit.models.rules.rules import association_rules
lazy from keenfit.prepare.table_encoder import TableEncoder
lazy from keenfit.store.model_file import load, save
lazy from keenfit.study.fit import fit
lazy from keenfit.study.study import Study

__version__ = "0.1.0"

__all__ = [
    "Autoencoder",
    "ElasticNet",
    "ElasticNetCV",
    "GradientDescentClassifier",
    "GradientDescentRegressor",
    "InputError",
    "KMeans",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KeenfitWarning",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MLPClassifier",
    "MLPRegressor",
    "ModelFileError",
    "NearestCentroid",
    "NearestNeighbors",
    "PolynomialRegression",
    "Ridge",
    "RidgeCV",
    "Study",
    "TableEncoder",
    "association_rules",
    "augment",
    "bias_variance",
    "cross_validate",
    "fit",
    "frequent_itemsets",
    "lasso_path",
    "learning_curve",
    "load",
    "load_dataset",
    "metrics",
    "plot",
    "read_baskets",
    "read_idx",
    "read_table",
    "recommend",
    "save",
    "split",
    "validation_curve",
]
