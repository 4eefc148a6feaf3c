"""An estimator's parameters, checked."""

from dataclasses import dataclass
from typing import Any

from keenfit.compute.parameters import check_flag, check_number, check_option, check_whole
from keenfit.compute.threads import thread_count
from keenfit.models.stepwise.options import batch_size_of, rate_of, rule_of, schedule_of, strengths
from keenfit.optimize.updates import PLAIN, Rule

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

    @property
    def simple(self) -> bool:
        """Are the steps plain ones on single rows, which have kernels of their own?"""
        return self.batch_size == 1 and self.rule.kind == PLAIN and not self.l1

    @property
    def searches(self) -> bool:
        """May full-batch steps find their own length?"""
        left_to_us = self.rate is None and self.schedule == "auto"
        return left_to_us and self.rule.kind == PLAIN and not self.online


def settings_of(model: Any, online: bool) -> Settings:
    check_option("history", model.history, ("epoch", "batch"))
    thread_count(model.n_jobs)
    max_iter = check_whole("max_iter", model.max_iter, 1)
    l1, l2 = strengths(model)
    return Settings(
        l1=l1,
        l2=l2,
        rule=rule_of(model, model.optimizer),
        batch_size=batch_size_of(model, _ONLINE_BATCH if online else None),
        schedule=schedule_of(model, online),
        rate=rate_of(model),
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
