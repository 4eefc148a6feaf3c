"""A model's errors against its complexity, or against the number of training rows."""

from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.validation.curves import Curve, LearningCurve, ValidationCurve
from keenfit.evaluate.validation.decomposition import BiasVariance, BiasVarianceCurve
from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.lines import band, marked_line, scaled_axis, settings_axis, upright
from keenfit.plot.style import colour, translucent
from keenfit.plot.text import hover, number, parameter, setting


def validation_curve(result: ValidationCurve) -> Figure:
    """The training and validation scores that `keenfit.validation_curve` found, and the best value.

    The `cv_curve_` of a model whose `degree` or `n_neighbors` is "auto" is such a result too.

    >>> import keenfit
    >>> X, y = [[0], [1], [2], [3], [8], [9]], [0, 0, 0, 0, 1, 1]
    >>> model = keenfit.KNeighborsClassifier()
    >>> result = keenfit.validation_curve(model, X, y, "n_neighbors", [1, 3], cv=2)
    >>> validation_curve(result).to_frame()["n_neighbors"].to_list()
    [1, 3]
    """
    _require(result, ValidationCurve, "validation_curve")
    places, scale = settings_axis(parameter(result.param_name), result.param_range)
    merits = result.test_scores.mean(axis=1) * (1 if result.greater_is_better else -1)
    if np.isnan(merits).all():
        return _scores(result, places, scale, "Validation curve", "No value has a score.")
    best = np.nanargmax(merits)
    note = _best_note(result, best, result.metric, result.test_scores[best].mean())
    figure = _scores(result, places, scale, "Validation curve", note)
    return figure.add_shape(upright(places[best]))


def learning_curve(result: LearningCurve) -> Figure:
    """The training and validation scores that `keenfit.learning_curve` found.

    >>> import keenfit
    >>> X, y = np.r_[0:50, 100:150][:, None], np.repeat([0, 1], 50)
    >>> result = keenfit.learning_curve(keenfit.NearestCentroid(), X, y)
    >>> learning_curve(result).to_frame()["train_size"].to_list()
    [8, 26, 44, 62, 80]
    """
    _require(result, LearningCurve, "learning_curve")
    places, scale = settings_axis("training rows", result.train_sizes.tolist())
    note = "While validation keeps improving, more rows will help."
    return _scores(result, places, scale, "Learning curve", note)


def bias_variance(result: BiasVarianceCurve | BiasVariance) -> Figure:
    """The terms that `keenfit.bias_variance` found: lines along a parameter, or bars for one model.

    >>> bias_variance(BiasVariance("squared", 3.0, 2.0, 1.0, None)).to_frame().rows()
    [(3.0, 2.0, 1.0)]
    """
    _require(result, BiasVariance | BiasVarianceCurve, "bias_variance")
    terms = [result] if isinstance(result, BiasVariance) else result.terms
    squared, apart = terms[0].kind == "squared", terms[0].noise is not None
    names = {
        "bias": ("bias²" if squared else "bias") + ("" if apart else " + noise"),
        "variance": "variance" if squared else "net variance",
        **({"noise": "noise"} if apart else {}),
        "loss": "total",
    }
    values = {name: np.array([getattr(each, key) for each in terms]) for key, name in names.items()}
    notes = ["" if apart else "Without the true function, noise cannot be told from bias."]
    loss = f"{terms[0].kind} loss"
    if isinstance(result, BiasVariance):
        sizes = [column[0] for column in values.values()]
        bars = {
            "type": "bar",
            "x": list(values),
            "y": sizes,
            "text": list(map(number, sizes)),
            "marker": {"color": list(map(colour, range(len(sizes))))},
            "hoverinfo": "skip",
        }
        return compose([bars], result.to_frame(), "Bias and variance", notes, yaxis=axis(loss))

    places, scale = settings_axis(parameter(result.param_name), result.param_range)
    order, best = places.argsort(), int(np.nan_to_num(values["total"], nan=np.inf).argmin())
    traces = [
        marked_line(places[order], column[order], name, index, hovertemplate=hover((name, "y")))
        for index, (name, column) in enumerate(values.items())
    ]
    return compose(
        traces,
        result.to_frame(),
        "Bias and variance",
        [_best_note(result, best, "loss", values["total"][best]), *notes],
        height=400,
        xaxis=scale,
        yaxis=scaled_axis(loss, list(values.values())),
        shapes=[upright(places[best])],
        hovermode="x",
    )


def _require(result: Any, kind: Any, function: str) -> None:
    if not isinstance(result, kind):
        raise InputError(f"Pass the result of keenfit.{function}, not a {type(result).__name__}.")


def _best_note(result: Any, best: Any, metric: str, score: float) -> str:
    choice = f"{parameter(result.param_name)} = {setting(result.param_range[best])}"
    return f"Best at {choice}, with {metric} {number(score)}."


def _scores(curve: Curve, places: np.ndarray, scale: Any, title: str, note: str) -> Figure:
    order, traces, means = places.argsort(), [], []
    sides = {"training": curve.train_scores, "validation": curve.test_scores}
    folds = curve.test_scores.shape[1]
    for index, (side, scores) in enumerate(sides.items()):
        if scores is None:
            continue
        scores = scores[order]
        mean, spread = scores.mean(axis=1), scores.std(axis=1)
        # Kept within the folds' own scores, so that no band shows an accuracy above 1.
        low = np.maximum(mean - spread, scores.min(axis=1))
        high = np.minimum(mean + spread, scores.max(axis=1))
        shown = [(side, "y"), ("±", "customdata")] if folds > 1 else [(side, "y")]
        details = {"customdata": spread, "hovertemplate": hover(*shown)}
        traces.append(band(places[order], (low, high), translucent(colour(index), 0.16)))
        traces.append(marked_line(places[order], mean, side, index, **details))
        means.append(mean)
    label = f"{curve.metric} ({'higher' if curve.greater_is_better else 'lower'} is better)"
    return compose(
        traces,
        curve.to_frame(),
        title,
        [note, f"Bands show one standard deviation over {folds} folds." if folds > 1 else ""],
        height=400,
        xaxis=scale,
        yaxis=axis(label) if curve.greater_is_better else scaled_axis(label, means),
        hovermode="x",
    )
