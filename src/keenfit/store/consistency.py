"""Rules for the stored values that reach a compiled kernel, since kernels check no bounds.

A checksum stops accidents, but anyone can compute one. Values that only NumPy sees need no rule:
it raises an error by itself. The rules also run on saving, so that a file once written will open.
"""

from collections.abc import Callable
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np

from keenfit.compute.rows.mapped import pieces
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.errors import ModelFileError
from keenfit.store.classes import stored_name


def check(name: str, value: Any) -> None:
    """Refuse an object, stored under this class name, whose parts do not fit together."""
    is_unfitted = hasattr(value, "fit") and not hasattr(value, "n_features_in_")
    if name in _RULES and not is_unfitted:
        _RULES[name](value)


def _require(owner: Any, attribute: str, holds: bool) -> None:
    if not holds:
        raise ModelFileError(
            f"the {attribute} of its {type(owner).__name__} does not agree with the rest of the "
            "model. Fit the model again."
        )


def _array(owner: Any, attribute: str, shape: tuple[Any, ...], *types: Any) -> np.ndarray:
    array = getattr(owner, attribute)
    fits = isinstance(array, np.ndarray) and array.shape == shape and array.dtype in types
    _require(owner, attribute, fits)
    return array


def _part(owner: Any, attribute: str, name: str) -> Any:
    """An attribute of this class, which has therefore passed its own rule."""
    part = getattr(owner, attribute)
    _require(owner, attribute, stored_name(type(part)) == name)
    return part


def _extended(value: Any) -> None:
    _array(value, "pairs", np.shape(value.pairs), np.complex128)


def _moments(moments: Any) -> None:
    size = len(moments.scale)
    _array(moments, "columns", (3, size), np.float64)
    _require(moments, "offset", _part(moments, "offset", "Extended").pairs.shape == (size,))
    _require(moments, "scatter", _part(moments, "scatter", "Extended").pairs.shape == (size, size))


def _normal_equations(equations: Any) -> None:
    _array(equations, "noise", (len(equations.noise),), np.float64)
    moments = _part(equations, "moments", "Moments")
    _require(equations, "noise", len(equations.noise) <= len(moments.scale))


def _least_squares(model: Any, terms: int) -> None:
    if model.normal_equations_ is not None:
        inputs = _part(model, "normal_equations_", "NormalEquations").inputs
        _require(model, "normal_equations_", inputs == terms)


def _penalised(model: Any) -> None:
    if model.moments_ is not None:
        size = len(_part(model, "moments_", "Moments").scale)
        _require(model, "moments_", size > model.n_features_in_)


def _polynomial(model: Any) -> None:
    basis, inputs = _part(model, "basis_", "Monomials"), model.n_features_in_
    for attribute in ("centre", "scale", "peak"):
        _array(basis, attribute, (inputs,), np.float64)
    for attribute in ("low", "high", "total"):
        _array(_part(model, "extent_", "Extent"), attribute, (inputs,), np.float64)
    _require(model, "degree_", model.degree_ == basis.degree)
    terms = comb(inputs + basis.degree, inputs)
    _require(
        model, "basis_coef_", _part(model, "basis_coef_", "Extended").pairs.shape[1:] == (terms,)
    )
    _least_squares(model, terms - 1)


def _centroids(model: Any) -> None:
    _require(model, "classes_", len(model.classes_) > 0)
    shape = len(model.classes_), model.n_features_in_
    _array(model, "centroids_", shape, np.float64, np.float32)
    sums = _part(model, "class_sums_", "ClassSums")
    _array(sums, "counts", shape[:1], np.float64)
    _require(sums, "sums", _part(sums, "sums", "Extended").pairs.shape == shape)


def _clusters(model: Any) -> None:
    _require(model, "n_clusters_", model.n_clusters_ > 0)
    centres = _array(
        model, "cluster_centers_", (model.n_clusters_, model.n_features_in_), np.float64
    )
    _require(model, "cluster_centers_", bool(abs(centres).max() < 1e150))
    rows, weights = model.summary_
    fits = (
        rows.shape == (*weights.shape, model.n_features_in_) and rows.dtype == weights.dtype == "f8"
    )
    _require(
        model,
        "summary_",
        fits and abs(rows).max() < 1e150 and 0 <= weights.min() <= weights.max() < np.inf,
    )


def _rows(model: Any) -> None:
    shape = model.n_samples_fit_, model.n_features_in_
    if isinstance(model.rows_, SparseRows):
        _require(model, "rows_", model.rows_.shape == shape and model.rows_.is_consistent())
    else:
        _array(model, "rows_", shape, np.uint8, np.int64, np.float32, np.float64)


def _voting_rows(model: Any) -> None:
    _rows(model)
    _require(model, "n_originals_", 0 < model.n_originals_ <= model.n_samples_fit_)


def _labelled_rows(model: Any) -> None:
    _voting_rows(model)
    several = isinstance(model.classes_, list)
    counts = np.array(list(map(len, model.classes_)) if several else len(model.classes_))
    codes = _array(model, "targets_", (model.n_samples_fit_, *counts.shape), np.int32, np.int64)
    _require(model, "targets_", all(((own >= 0) & (own < counts)).all() for own in pieces(codes)))


def _net(model: Any) -> None:
    sizes = [model.n_features_in_, *map(len, model.intercepts_)]
    _require(model, "coefs_", [np.shape(w) for w in model.coefs_] == list(pairwise(sizes)))
    progress = _part(model, "progress_", "NetProgress")
    columns = {"inputs": sizes[0], "targets": 1 if hasattr(model, "classes_") else sizes[-1]}
    for name, count in columns.items():
        for attribute in ("centre", "spread"):
            _array(_part(progress, name, "NetScaling"), attribute, (count,), np.float64)
    if hasattr(model, "classes_"):  # the numbers of the classes are scaled, and then index scores
        (centre,), (spread,), weight = progress.targets
        is_plain = centre == 0 and abs(spread - 1) < 1e-9  # updates round it
        _require(progress, "targets", is_plain and 0 <= weight < np.inf)


def _logistic(model: Any) -> None:
    if model.earlier_rows_ is not None:
        earlier = _part(model, "earlier_rows_", "EarlierRows")
        _array(earlier, "origin", (model.n_features_in_,), np.float64)


_RULES: dict[str, Callable[[Any], None]] = {
    "Extended": _extended,
    "Moments": _moments,
    "NormalEquations": _normal_equations,
    "LinearRegression": lambda model: _least_squares(model, model.n_features_in_),
    "PolynomialRegression": _polynomial,
    **dict.fromkeys(
        ("Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV"), _penalised
    ),
    "LogisticRegression": _logistic,
    "KMeans": _clusters,
    "KNeighborsClassifier": _labelled_rows,
    "KNeighborsRegressor": _voting_rows,
    "Autoencoder": _net,
    "MLPClassifier": _net,
    "MLPRegressor": _net,
    "NearestCentroid": _centroids,
    "NearestNeighbors": _rows,
}
