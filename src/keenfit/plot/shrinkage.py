"""How a penalty shrinks each coefficient."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_number
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_numbers
from keenfit.evaluate.validation.shortcuts import last_step
from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.lines import line, scaled_axis, upright
from keenfit.plot.sample import as_names, number_column, require, thinning_note
from keenfit.plot.style import PALETTE, legend_height
from keenfit.plot.text import hover, number

_MOST_PATHS, _MOST_ALPHAS = 100, 300


def coefficient_paths(
    path: Any, coefs: Any = None, *, names: Any = None, alpha: float | None = None
) -> Figure:
    """Each coefficient against alpha, with the chosen `alpha` marked.

    It takes a fitted `RidgeCV`, `LassoCV` or `ElasticNetCV`, what `lasso_path` returns, or the
    alphas and then the coefficients, of shape (features, alphas).

    >>> coefficient_paths([1, 0.1], [[0, 2], [1, 3]], names=["age", "dose"]).to_frame().rows()
    [(0.1, 'age', 2.0), (1.0, 'age', 0.0), (0.1, 'dose', 3.0), (1.0, 'dose', 1.0)]
    """
    if coefs is None and isinstance(path, tuple) and len(path) > 1:
        path, coefs = path[:2]
    elif coefs is None:
        model = last_step(path)[0]
        coefs = require(model, "coef_path_", "a fitted RidgeCV, LassoCV or ElasticNetCV")
        names = _model_names(path, model) if names is None else names
        path, alpha = model.alphas_, model.alpha_ if alpha is None else alpha
    alphas, coefs = number_column(path, "alphas"), as_numbers(coefs, "coefs")
    if coefs.shape[1:] != alphas.shape:
        raise InputError(
            f"The coefficients have shape {coefs.shape}, but must have a row for each feature "
            f"and {len(alphas)} columns, one an alpha. Draw one output at a time."
        )
    order = alphas.argsort()
    alphas, coefs = alphas[order], coefs[:, order]
    names = [f"x{j}" for j in range(len(coefs))] if names is None else names
    names = as_names(names, len(coefs), "names")

    notes, shapes, at_choice = [], [], np.zeros(len(coefs))
    if alpha is not None:
        alpha = check_number("alpha", alpha)
        at_choice = coefs[:, np.abs(alphas - alpha).argmin()]
        kept = f", which keeps {np.count_nonzero(at_choice):,} of {len(coefs):,} features"
        notes.append(f"Chosen: alpha = {number(alpha)}{kept if alpha in alphas else ''}.")
        shapes.append(upright(alpha))
    ranked = np.lexsort((-np.abs(coefs).max(axis=1), -np.abs(at_choice)))[:_MOST_PATHS]
    stops = np.unique(np.linspace(0, len(alphas) - 1, _MOST_ALPHAS).round().astype(int))
    traces = [
        _path(alphas[stops], coefs[j, stops], names[j], rank) for rank, j in enumerate(ranked)
    ]
    if len(coefs) > len(PALETTE):
        notes.append(f"The {len(PALETTE)} largest are in colour.")
    return compose(
        traces[::-1],  # the largest on top
        {
            "alpha": np.tile(alphas, len(coefs)),
            "feature": np.array(names, object).repeat(len(alphas)),
            "coefficient": coefs.ravel(),
        },
        "Coefficient paths",
        [*notes, thinning_note(len(ranked), len(coefs), "features")],
        height=380 + legend_height(min(len(coefs), len(PALETTE))),
        legend={"traceorder": "reversed"},
        xaxis=scaled_axis("alpha (strength of penalty)", alphas),
        yaxis=axis("coefficient"),
        shapes=shapes,
    )


def _model_names(whole: Any, model: Any) -> Any:
    if whole is not model and len(whole) > 1:
        try:
            return whole[:-1].get_feature_names_out()
        except AttributeError:  # a step of the pipeline does not name its outputs
            return None
    return getattr(model, "feature_names_in_", None)


def _path(alphas: np.ndarray, coefs: np.ndarray, name: str, rank: int) -> Trace:
    details = hover(("alpha", "x:.4g"), ("coefficient", "y:.4g"), title=name)
    if rank < len(PALETTE):
        return line(alphas, coefs, name, rank, hovertemplate=details)
    return line(alphas, coefs, line={"color": "#c5ccd3", "width": 1}, hovertemplate=details)
