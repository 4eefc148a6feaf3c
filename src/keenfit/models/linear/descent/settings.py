"""An estimator's parameters, checked."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from keenfit.compute.threads import thread_count
from keenfit.errors import InputError
from keenfit.models.parameters import check_flag, check_number, check_option, check_whole
from keenfit.optimize.updates import ADAM, MOMENTUM, PLAIN, RMSPROP, Rule

_RULES = {"sgd": PLAIN, "plain": PLAIN, "momentum": MOMENTUM, "rmsprop": RMSPROP, "adam": ADAM}
_SCHEDULES = ("auto", "optimal", "constant", "invscaling", "linear", "adaptive")
_USUAL_ALPHA = 1e-4
_ONLINE_BATCH = 16


@dataclass(frozen=True)
class Settings:
    l1: float
    l2: float
    rule: Rule
    batch_size: int | None  # None is every row
    schedule: str
    rate: float | None
    power_t: float
    max_iter: int
    tol: float | None
    patience: int
    fit_intercept: bool
    standardize: bool
    shuffle: bool
    by_batch: bool
    keep_weights: bool
    verbose: bool
    n_jobs: int | None
    online: bool  # one epoch on the latest rows, with more to come


def settings_of(model: Any, online: bool) -> Settings:
    if isinstance(model.learning_rate, Real):
        raise InputError(
            "learning_rate names a schedule. Give the step size as learning_rate_init."
        )
    check_option("learning_rate", model.learning_rate, _SCHEDULES)
    check_option("history", model.history, ("epoch", "batch"))
    thread_count(model.n_jobs)
    rate, max_iter = model.learning_rate_init, check_whole("max_iter", model.max_iter, 1)
    if online and model.learning_rate == "linear":
        raise InputError("learning_rate='linear' needs to know the last epoch. Use 'invscaling'.")
    l1, l2 = strengths(model)
    return Settings(
        l1=l1,
        l2=l2,
        rule=_rule(model),
        batch_size=_batch_size(model.batch_size, online),
        schedule="auto" if model.learning_rate == "optimal" else model.learning_rate,
        rate=None
        if rate in (None, "auto")
        else check_number("learning_rate_init", rate, above=True),
        power_t=check_number("power_t", model.power_t),
        max_iter=1 if online else max_iter,
        tol=None if model.tol is None else check_number("tol", model.tol),
        patience=check_whole("n_iter_no_change", model.n_iter_no_change, 1),
        fit_intercept=check_flag("fit_intercept", model.fit_intercept),
        standardize=check_flag("standardize", model.standardize),
        shuffle=check_flag("shuffle", model.shuffle),
        by_batch=model.history == "batch",
        keep_weights=check_flag("keep_weights", model.keep_weights),
        verbose=bool(model.verbose),
        n_jobs=model.n_jobs,
        online=online,
    )


def strengths(model: Any) -> tuple[float, float]:
    """The L1 and L2 strengths. Naming either `penalty` or `alpha` is enough to get one."""
    penalty, alpha = model.penalty, model.alpha
    check_option("penalty", penalty, ("auto", "l2", "l1", "elasticnet", "none", None))
    ratio = check_number("l1_ratio", model.l1_ratio, most=1)
    if alpha is None:
        alpha = 0.0 if penalty == "auto" else _USUAL_ALPHA
    alpha = check_number("alpha", alpha) * (penalty not in ("none", None))
    share = {"l1": 1.0, "elasticnet": ratio}.get(penalty, 0.0)
    return alpha * share, alpha * (1 - share)


def _rule(model: Any) -> Rule:
    check_option("optimizer", model.optimizer, tuple(_RULES))
    kept = {name: getattr(model, name) for name in ("momentum", "rho", "beta_1", "beta_2")}
    for name, value in kept.items():
        if check_number(name, value, most=1) == 1:
            raise InputError(f"{name} must be below 1, or the past would never fade.")
    kind = _RULES[model.optimizer]
    first, second = ("beta_1", "beta_2") if kind == ADAM else ("momentum", "rho")
    return Rule(kind, float(kept[first]), float(kept[second]))


def _batch_size(size: Any, online: bool) -> int | None:
    if isinstance(size, Integral):
        return check_whole("batch_size", size, 1)
    if size not in ("auto", "full", None):
        raise InputError(
            f"batch_size must be a whole number, 'auto', 'full' or None, not {size!r}."
        )
    return _ONLINE_BATCH if online and size == "auto" else None
