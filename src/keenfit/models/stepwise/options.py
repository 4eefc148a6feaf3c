"""The options of gradient descent and neural nets, checked, in the training loop's terms."""

from numbers import Integral, Real
from typing import Any

from keenfit.compute.parameters import check_number, check_option, check_whole
from keenfit.errors import InputError
from keenfit.optimize.updates import ADAM, MOMENTUM, PLAIN, RMSPROP, Rule

_RULES = {"sgd": PLAIN, "plain": PLAIN, "momentum": MOMENTUM, "rmsprop": RMSPROP, "adam": ADAM}
_SCHEDULES = ("auto", "optimal", "constant", "invscaling", "linear", "adaptive")
_USUAL_ALPHA = 1e-4


def schedule_of(model: Any, online: bool) -> str:
    if isinstance(model.learning_rate, Real):
        raise InputError(
            "learning_rate names a schedule. Give the step size as learning_rate_init."
        )
    check_option("learning_rate", model.learning_rate, _SCHEDULES)
    if online and model.learning_rate == "linear":
        raise InputError("learning_rate='linear' needs to know the last epoch. Use 'invscaling'.")
    return "auto" if model.learning_rate == "optimal" else model.learning_rate


def rate_of(model: Any) -> float | None:
    rate = model.learning_rate_init
    return None if rate in (None, "auto") else check_number("learning_rate_init", rate, above=True)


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


def rule_of(model: Any, optimizer: Any) -> Rule:
    check_option("optimizer", optimizer, tuple(_RULES))
    kept = {name: getattr(model, name) for name in ("momentum", "rho", "beta_1", "beta_2")}
    for name, value in kept.items():
        if check_number(name, value, most=1) == 1:
            raise InputError(f"{name} must be below 1, or the past would never fade.")
    kind = _RULES[optimizer]
    first, second = ("beta_1", "beta_2") if kind == ADAM else ("momentum", "rho")
    return Rule(kind, float(kept[first]), float(kept[second]))


def batch_size_of(model: Any, auto: int | None) -> int | None:
    """None is every row."""
    size = model.batch_size
    if isinstance(size, Integral):
        return check_whole("batch_size", size, 1)
    if size not in ("auto", "full", None):
        raise InputError(
            f"batch_size must be a whole number, 'auto', 'full' or None, not {size!r}."
        )
    return auto if size == "auto" else None
