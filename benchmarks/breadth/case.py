"""What a case is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.harness import OURS, Call, Contender


@dataclass(frozen=True)
class Case:
    """As a `Benchmark`, but timed in one process. `quality` gives a number, or is None."""

    name: str
    data: Callable[[], tuple[Any, ...]]
    contenders: Mapping[str, Contender]
    quality: Callable[..., float] | None = None


def estimator_case(
    name: str,
    method: str,
    shape: str,
    data: Callable[[], tuple[Any, Any]],
    peers: Mapping[str, str],
    **settings: Any,
) -> Case:
    """An estimator's `fit`, or another method on the rows that it was fitted on.

    `peers` gives the module in which each has a class of that name.
    """

    def contender(module: str, X: Any, y: Any) -> Call:
        model = getattr(import_module(module), name)(**settings)
        if method == "fit":
            return partial(model.fit, X, y)
        return partial(getattr(model.fit(X, y), method), X)

    written = ", ".join(f"{key}={value!r}" for key, value in settings.items())
    modules = {OURS: "keenfit", **peers}
    return Case(
        f"{name}({written}).{method}, {shape}",
        data,
        {who: partial(contender, module) for who, module in modules.items()},
        (lambda model, X, y: model.score(X, y)) if method == "fit" else None,
    )
