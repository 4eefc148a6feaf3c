"""A net's parameters, checked, and those left open chosen for the data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_flag, check_number, check_option, check_whole
from keenfit.compute.threads import thread_count
from keenfit.errors import InputError
from keenfit.models.neural.activations import KINDS
from keenfit.models.stepwise.options import batch_size_of, rate_of, rule_of, schedule_of, strengths
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.updates import ADAM, MOMENTUM, PLAIN, RMSPROP, Rule

USUAL_BATCH = 200  # scikit-learn's, which gives alpha its meaning
WIDE = 256  # inputs
_BATCHES = (30, 128)  # the tile takes six rows at a time
_STEPS, _EPOCHS = 6000, (10, 100)
LEAST_STEPS, THOROUGH_STEPS = 300, 5000  # for a net that could overfit, and for one that cannot
_PATIENCE = 300  # steps
_SGD_RATES = {PLAIN: 0.1, MOMENTUM: 0.02}
_ADAPTIVE_RATES = {ADAM: 1.0, RMSPROP: 0.3}


@dataclass(frozen=True)
class Settings:
    alpha: float
    l1_share: float
    rows_penalised: int  # alpha weighs the penalty against the summed loss of so many rows
    rule: Rule
    batch: int
    schedule: Schedule
    own_batch: bool
    own_rate: bool
    own_length: bool
    own_schedule: bool
    max_iter: int
    tol: float | None
    patience: int
    shuffle: bool
    verbose: bool

    def faster(self, factor: float) -> Settings:
        return replace(self, schedule=replace(self.schedule, rate=self.schedule.rate * factor))

    def lasting(self, epochs: int) -> Settings:
        """For a run of another length."""
        stretch = epochs / self.max_iter if self.schedule.decay == "linear" else 1
        return replace(
            self,
            schedule=replace(self.schedule, span=self.schedule.span * stretch),
            max_iter=epochs,
        )


def is_auto(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def hidden_sizes(given: Any, auto: tuple[int, ...]) -> tuple[int, ...]:
    if is_auto(given):
        return auto
    sizes = given if np.iterable(given) and not isinstance(given, str) else [given]
    return tuple(check_whole("Each of hidden_layer_sizes", size, 1) for size in sizes)


def activation_of(model: Any) -> int:
    check_option("activation", model.activation, tuple(KINDS))
    return KINDS[model.activation]


def dropout_rates(model: Any, hidden: int) -> list[float]:
    """A rate for each level, from the inputs to the outputs."""
    given = model.dropout
    rates = list(given) if np.iterable(given) and not isinstance(given, str) else [given] * hidden
    if len(rates) != hidden:
        raise InputError(
            f"dropout lists {len(rates)} rates, but the net has {hidden} hidden layers. Give one "
            "rate, or one for each, and the inputs' as input_dropout."
        )
    named = [("input_dropout", model.input_dropout), *(("dropout", rate) for rate in rates)]
    for name, rate in named:
        if check_number(name, rate, most=1) == 1:
            raise InputError(f"{name} must be below 1, or nothing would be left.")
    return [float(rate) for _, rate in named] + [0.0]


def settings_of(
    model: Any, rows: int, sizes: list[int], least_steps: int, online: bool
) -> Settings:
    """For so many training rows, and a net with levels of these sizes."""
    thread_count(model.n_jobs)
    check_option("history", model.history, ("epoch", "batch"))
    check_option("solver", model.solver, ("adam", "sgd", "lbfgs"))
    by_solver = "momentum" if model.solver == "sgd" else "adam"
    rule = rule_of(model, by_solver if is_auto(model.optimizer) else model.optimizer)
    batch = min(batch_size_of(model, _batch(rows)) or rows, rows)
    steps = -(-rows // batch)
    epochs = (
        _epochs(steps, least_steps)
        if is_auto(model.max_iter)
        else check_whole("max_iter", model.max_iter, 1)
    )
    tol = None if model.tol is None else check_number("tol", model.tol)
    l1, l2 = strengths(model)
    rate, name = rate_of(model), schedule_of(model, online)
    schedule = Schedule(
        rate or _rate(rule, sizes, online),
        decay={"auto": "constant" if online else "linear", "adaptive": "constant"}.get(name, name),
        span=1.0 if online else steps * (1 if name == "invscaling" else epochs),
        power=check_number("power_t", model.power_t),
        adaptive=name == "adaptive",
    )
    patience = model.n_iter_no_change
    return Settings(
        alpha=l1 + l2,
        l1_share=l1 and l1 / (l1 + l2),
        rows_penalised=min(USUAL_BATCH, rows) if model.batch_size == "auto" else batch,
        rule=rule._replace(epsilon=check_number("epsilon", model.epsilon, 1e-30)),
        batch=batch,
        schedule=schedule,
        own_batch=model.batch_size == "auto",
        own_rate=rate is None,
        own_schedule=name == "auto",
        own_length=is_auto(model.max_iter),
        max_iter=1 if online else epochs,
        tol=tol,
        patience=max(10, _PATIENCE // steps)
        if is_auto(patience)
        else check_whole("n_iter_no_change", patience, 1),
        shuffle=check_flag("shuffle", model.shuffle),
        verbose=bool(model.verbose),
    )


def _clipped[Number: (int, float)](value: Number, least: Number, most: Number) -> Number:
    return min(max(value, least), most)


def _batch(rows: int) -> int:
    return _clipped(rows // 32, *_BATCHES)


def _epochs(steps: int, least_steps: int) -> int:
    return max(_clipped(_STEPS // steps, *_EPOCHS), least_steps // steps)


def _rate(rule: Rule, sizes: list[int], online: bool) -> float:
    """Adam moves all of a unit's weights alike, so a unit with more inputs needs smaller steps."""
    if rule.kind in _SGD_RATES:
        return _SGD_RATES[rule.kind]
    rate = _clipped(1.5 / max(sizes[:-1]), 1e-3, 2e-2) * _ADAPTIVE_RATES[rule.kind]
    return rate / 4 if online else rate
