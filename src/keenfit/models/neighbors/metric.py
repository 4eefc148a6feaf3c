"""scikit-learn's names for the three distances."""

from typing import Any

from keenfit.compute.parameters import check_option
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, MANHATTAN
from keenfit.errors import InputError

METRICS = {"euclidean": EUCLIDEAN, "manhattan": MANHATTAN, "cosine": COSINE}

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}


def metric_name(metric: Any, p: Any = 2, metric_params: Any = None) -> str:
    """The key in `METRICS` that these arguments mean.

    >>> metric_name("minkowski", p=1)
    'manhattan'
    """
    check_option("metric", metric, (*METRICS, *_ALIASES, "minkowski"))
    options = {} if metric_params is None else metric_params
    if not isinstance(options, dict) or any(
        name != "p" and value is not None for name, value in options.items()
    ):
        raise InputError(
            f"metric_params can hold only p, not {metric_params!r}. "
            "To weigh the columns, scale them before fitting."
        )
    if metric != "minkowski":
        return _ALIASES.get(metric, metric)
    p = options.get("p", p)
    if p not in (1, 2):
        raise InputError(f"p must be 1 (Manhattan) or 2 (Euclidean), not {p!r}.")
    return "manhattan" if p == 1 else "euclidean"
