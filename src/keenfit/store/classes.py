"""The closed list of classes that a model file may hold.

A file names a class by its key here, never by its module. A key is for ever: when a class moves or
is renamed, change only its home. A new class also needs a sample (see tests/store/samples.py)
and, if its attributes reach a kernel, a rule in `consistency`.
"""

from pkgutil import resolve_name

from keenfit.errors import ModelFileError

OURS = {
    "Extended": "keenfit.compute.exact.extended:Extended",
    "Moments": "keenfit.compute.exact.moments:Moments",
    "NormalEquations": "keenfit.models.linear.least_squares.normal_equations:NormalEquations",
    "Monomials": "keenfit.models.linear.monomials.basis:Monomials",
    "Extent": "keenfit.models.linear.monomials.extent:Extent",
    "LinearRegression": "keenfit.models.linear.regression:LinearRegression",
    "LogisticRegression": "keenfit.models.linear.logistic.regression:LogisticRegression",
    "LogisticRegressionCV": "keenfit.models.linear.logistic.cross_validated:LogisticRegressionCV",
    "PolynomialRegression": "keenfit.models.linear.polynomial:PolynomialRegression",
    "KMeans": "keenfit.models.cluster.kmeans:KMeans",
    "KNeighborsClassifier": "keenfit.models.neighbors.classifier:KNeighborsClassifier",
    "KNeighborsRegressor": "keenfit.models.neighbors.regressor:KNeighborsRegressor",
    "ElasticNet": "keenfit.models.linear.penalised.elastic_net:ElasticNet",
    "ElasticNetCV": "keenfit.models.linear.penalised.elastic_net_cv:ElasticNetCV",
    "Lasso": "keenfit.models.linear.penalised.elastic_net:Lasso",
    "LassoCV": "keenfit.models.linear.penalised.elastic_net_cv:LassoCV",
    "Ridge": "keenfit.models.linear.penalised.ridge:Ridge",
    "RidgeCV": "keenfit.models.linear.penalised.ridge_cv:RidgeCV",
    "NearestCentroid": "keenfit.models.neighbors.centroid:NearestCentroid",
    "ClassSums": "keenfit.models.neighbors.class_sums:ClassSums",
    "SparseRows": "keenfit.compute.search.sparse_rows:SparseRows",
    "NearestNeighbors": "keenfit.models.neighbors.nearest:NearestNeighbors",
    "GradientDescentClassifier": (
        "keenfit.models.linear.descent.classifier:GradientDescentClassifier"
    ),
    "GradientDescentRegressor": "keenfit.models.linear.descent.regressor:GradientDescentRegressor",
    "EarlierRows": "keenfit.models.linear.logistic.earlier_rows:EarlierRows",
    "DescentProgress": "keenfit.models.linear.descent.base:Progress",
    "DescentColumns": "keenfit.models.linear.descent.columns:Columns",
    "Autoencoder": "keenfit.models.neural.autoencoder:Autoencoder",
    "MLPClassifier": "keenfit.models.neural.mlp:MLPClassifier",
    "MLPRegressor": "keenfit.models.neural.mlp:MLPRegressor",
    "NetProgress": "keenfit.models.neural.progress:Progress",
    "NetScaling": "keenfit.models.neural.scaling:Scaling",
    "History": "keenfit.optimize.history:History",
    "TableModel": "keenfit.models.table_model:TableModel",
    "TableEncoder": "keenfit.prepare.table_encoder:TableEncoder",
    "CodeEncoder": "keenfit.prepare.code_encoder:CodeEncoder",
    "Column": "keenfit.prepare.column:Column",
    "Levels": "keenfit.prepare.levels:Levels",
    "Schema": "keenfit.prepare.schema:Schema",
    "Compose": "keenfit.prepare.images.augmentation:Compose",
    "Canvas": "keenfit.prepare.images.canvas:Canvas",
    "Deskew": "keenfit.prepare.images.deskew:Deskew",
    "Look": "keenfit.prepare.images.look:Look",
    "Elastic": "keenfit.prepare.images.steps:Elastic",
    "Flip": "keenfit.prepare.images.steps:Flip",
    "Noise": "keenfit.prepare.images.steps:Noise",
    "Rotate": "keenfit.prepare.images.steps:Rotate",
    "Scale": "keenfit.prepare.images.steps:Scale",
    "Shear": "keenfit.prepare.images.steps:Shear",
    "Shift": "keenfit.prepare.images.steps:Shift",
    "Standardizer": "keenfit.prepare.standardizer:Standardizer",
}

# Only classes that work from their documented attributes, which scikit-learn keeps stable.
_SCIKIT_LEARN = {
    "pipeline": "Pipeline",
    "decomposition": "PCA",
    "preprocessing": "MaxAbsScaler MinMaxScaler Normalizer RobustScaler StandardScaler",
    "model_selection": (
        "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut PredefinedSplit "
        "RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold "
        "StratifiedShuffleSplit TimeSeriesSplit"
    ),
}

HOMES = {
    **OURS,
    **{
        f"sklearn.{name}": f"sklearn.{module}:{name}"
        for module, names in _SCIKIT_LEARN.items()
        for name in names.split()
    },
    "numpy.Generator": "numpy.random:Generator",
    "numpy.RandomState": "numpy.random:RandomState",
}


def stored_name(cls: type) -> str | None:
    """The key of exactly this class. A subclass has none: its behaviour would be lost."""
    for name, home in HOMES.items():
        if home.endswith(f":{cls.__name__}") and resolve_name(home) is cls:
            return name
    return None


def stored_class(name: str) -> type:
    if name not in HOMES:
        raise ModelFileError(
            f"it holds a {name!r}, which this release does not know. "
            "If a newer release wrote it, upgrade keenfit."
        )
    return resolve_name(HOMES[name])
