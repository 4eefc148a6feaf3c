"""The routes that gradient descent takes down its cost."""

from typing import Any

import numpy as np
import polars as pl

from keenfit.errors import InputError
from keenfit.evaluate.rows import as_rows, count_rows, take
from keenfit.models.inputs import input_names
from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.lines import line, outline, smoothest_on_top
from keenfit.plot.runs import named_runs
from keenfit.plot.sample import as_names, grid, require, span, thin
from keenfit.plot.style import INK, colour, legend_height
from keenfit.plot.text import hover

_STEPS = 61
_MOST_VALUES = 40_000  # of X, in each of the costs that the contours need
_MOST_MARKED = 60


def descent_routes(runs: Any, X: Any, y: Any, *, names: Any = None, weights: Any = None) -> Figure:
    """The routes of two weights in one run or several, over the contours of the first run's cost.

    A run is a gradient descent model fitted with `keep_weights=True`, and with `history="batch"`
    to show every step. `weights` picks the two by number, 0 being the intercept. By default they
    are the last two.

    >>> from keenfit import GradientDescentRegressor
    >>> X, y = [[1], [2]], [2, 4]
    >>> plain = {"standardize": False, "learning_rate_init": 0.1, "max_iter": 1, "tol": None}
    >>> model = GradientDescentRegressor(keep_weights=True, **plain)
    >>> model = model.fit(X, y, coef_init=[0], intercept_init=0)
    >>> descent_routes(model, X, y).to_frame()["w1"].round(6).to_list()
    [0.0, 0.5]
    """
    named = named_runs(runs)
    first, routes = named[0][1], [_route(model) for _, model in named]
    count = routes[0].shape[1]
    if any(route.shape[1] != count for route in routes):
        raise InputError("The runs have different numbers of weights. Fit all on the same columns.")
    pair = _pair(weights, count)
    inputs = input_names(first) if names is None else as_names(names, count - 1, "names")
    titles = [f"weight of {inputs[j - 1]}" if j else "intercept" for j in pair]
    across, up = (np.linspace(*span(each, 0.2), _STEPS) for each in np.vstack(routes).T[pair])

    X, y = as_rows(X), as_rows(y)
    rows = thin(np.arange(total := count_rows(X=X, y=y)), most=max(1000, _MOST_VALUES // count))
    places = np.tile(routes[0][-1], (_STEPS**2, 1))
    places[:, pair] = grid(across, up)
    costs = first.cost(take(X, rows), take(y, rows), places).reshape(_STEPS, _STEPS)

    paths = [_path(routes[j][:, pair], name, j, titles) for j, (name, _) in enumerate(named)]
    sliced = np.delete(routes[0], pair, axis=1).any()
    thinned = sum(len(path["x"]) for path in paths) < sum(map(len, routes))
    notes = [
        "Rings mark the starts, and stars the ends.",
        "The contours fix the other weights at their end." if sliced else "",
        f"The contours are from {len(rows):,} of {total:,} rows." if len(rows) < total else "",
        "Long routes are thinned." if thinned else "",
    ]
    return compose(
        [
            _contours(across, up, costs),
            *smoothest_on_top(paths),
            _ends(np.array([route[0, pair] for route in routes]), "circle-open"),
            _ends(np.array([route[-1, pair] for route in routes]), "star"),
        ],
        pl.concat(_frame(*run, route, pair) for run, route in zip(named, routes, strict=True)),
        "Routes of descent",
        notes,
        height=420 + legend_height(len(named)),
        xaxis=axis(titles[0], range=across[[0, -1]], showgrid=False),
        yaxis=axis(titles[1], range=up[[0, -1]], showgrid=False),
    )


def _route(model: Any) -> np.ndarray:
    """The weights at the start and after each record, a row for each."""
    route = np.array(require(model, "history_", "fitted gradient descent models").weights)
    if not len(route):
        raise InputError("This model kept no weights. Fit it with keep_weights=True.")
    if route.ndim != 2:
        raise InputError("Routes are drawn for a regressor, or a classifier of two classes.")
    return route


def _pair(weights: Any, count: int) -> list[int]:
    pair = np.asarray([count - 2, count - 1] if weights is None else weights)
    whole = pair.shape == (2,) and pair.dtype.kind in "iu"
    if not (whole and 0 <= pair.min() < pair.max() < count):
        raise InputError(f"weights must be two different numbers from 0 to {count - 1}.")
    return pair.tolist()


def _frame(name: str, model: Any, route: np.ndarray, pair: list[int]) -> pl.DataFrame:
    steps = [0, *model.history_.step]
    return pl.DataFrame({"run": name, "step": steps, **{f"w{j}": route[:, j] for j in pair}})


def _contours(across: np.ndarray, up: np.ndarray, costs: np.ndarray) -> Trace:
    # On the root of the excess cost, the rings of a bowl are evenly spaced right to its bottom.
    excess = (costs - costs.min()) / (np.ptp(costs) or 1)
    return {
        "type": "contour",
        "x": across,
        "y": up,
        "z": np.sqrt(excess + 1e-3).astype(np.float32),
        "customdata": costs,
        "contours": {"start": 0.06, "end": 1, "size": 0.07},
        "colorscale": [[0, "#ffffff"], [1, "#cfd6dd"]],
        "line": {"color": "#b8c1ca", "width": 0.7},
        "showscale": False,
        "hovertemplate": hover(("cost", "customdata:.5g")),
    }


def _path(route: np.ndarray, name: str, index: int, titles: list[str]) -> Trace:
    x, y = route[outline(*route.T)].T
    details = hover((titles[0], "x"), (titles[1], "y"), title=name)
    path = line(x, y, name, index, hovertemplate=details)
    if len(route) <= _MOST_MARKED:
        return path | {"mode": "lines+markers", "marker": {"size": 5}}
    return path | {"line": path["line"] | {"width": 1.3}}


def _ends(places: np.ndarray, symbol: str) -> Trace:
    colours = list(map(colour, range(len(places))))
    marker = {"symbol": symbol, "size": 12, "color": colours, "line": {"color": INK, "width": 1}}
    x, y = places.T
    return {"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": "skip"}
