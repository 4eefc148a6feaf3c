"""The training loop: model x loss x penalty x update rule x schedule x early stopping.

A `Learner` knows its rows and takes the steps. The loop knows nothing of either: it keeps the
history, lowers the rate, catches divergence, decides when to stop, and restores the best weights.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf, isfinite
from typing import NamedTuple, Protocol

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.threads import checkpoint
from keenfit.errors import InputError
from keenfit.optimize.history import History
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.stopping import Watch

_EXPLODED = 1e6  # times the first cost
_RETRIES = 40
_MANY_STEPS = 2000  # in an epoch: then a single one shows what a rate can do


class Stint(NamedTuple):
    """Consecutive steps, short enough for Ctrl-C to feel immediate."""

    share: float  # of the epoch's rows
    cost: float  # the mean over these rows, each batch's taken before its step
    rate: float  # of the last step


class Learner(Protocol):
    parameters: np.ndarray  # flat, and changed only in place
    memory: np.ndarray  # the update rule's, likewise
    steps: int  # taken so far
    settled: bool  # set once no step can lower the cost

    def run_epoch(self, schedule: Schedule, singly: bool) -> Iterator[Stint]:
        """Step through every batch once. With `singly`, report after each step."""

    def weights(self) -> np.ndarray:
        """A copy of the parameters as the user knows them, for the history."""


class Plan(NamedTuple):
    max_iter: int
    tol: float | None  # None runs every epoch
    patience: int
    first_cost: float  # at the start, or of a model that has learned nothing if that is more
    typical_cost: float
    noisy: bool  # does the cost jitter, however long training goes on?
    must_fall: bool = False  # does any rise in the cost prove divergence?
    own_rate: bool = False  # a rate that the user did not choose is lowered if it diverges
    searches: bool = False  # is a step taken only if it lowers the cost?
    restarts: bool = False  # is momentum dropped when the cost rises?
    headroom: float = 1.0  # how many times higher an adaptive rate may climb
    cost_unit: float = 1.0  # the learner's costs times this are the user's
    verbose: bool = False


@dataclass
class Outcome:
    reason: str = "max_iter"  # or "converged", "no_improvement", "early_stopping"
    costs: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)


def too_high(rate: float, first_cost: float, cost: float, plan: Plan) -> InputError:
    first_cost, cost = first_cost * plan.cost_unit, cost * plan.cost_unit
    return InputError(
        f"The learning rate, {rate:g}, is too high: training diverged, and the cost went from "
        f"{first_cost:.3g} to {cost:.3g}. Lower learning_rate_init, or leave it to be chosen."
    )


@dataclass
class Training:
    """Trains in place. Given a `validation_loss`, it stops by that and ends at its lowest."""

    learner: Learner
    schedule: Schedule
    plan: Plan
    history: History
    validation_loss: Callable[[], float] | None = None

    def run(self, earlier_epochs: int = 0) -> Outcome:
        plan, parameters, outcome = self.plan, self.learner.parameters, Outcome()
        self._watch = Watch(plan.tol or 0.0, plan.patience, plan.typical_cost)
        self._safe, self._highest = parameters.copy(), plan.headroom * self.schedule.rate
        best, last_cost = None, inf
        with progress("Training", plan.max_iter) as self._advance:
            for epoch in range(earlier_epochs + 1, earlier_epochs + plan.max_iter + 1):
                watched = cost = self._stable_epoch(epoch)
                if cost > last_cost:
                    self._after_a_rise(last_cost, cost)
                last_cost = cost
                outcome.costs.append(cost * plan.cost_unit)
                if self.validation_loss is not None:
                    watched = self.validation_loss()
                    self.history.validation_loss[-1] = watched * plan.cost_unit
                    outcome.validation_losses.append(watched * plan.cost_unit)
                    best = parameters.copy() if watched < self._watch.best else best
                if plan.verbose:
                    _report(epoch, outcome)
                self._watch.see(watched)
                if reason := self._reason_to_stop():
                    outcome.reason = reason
                    break
                if self.schedule.adaptive:
                    self._adapt()
        if best is not None:
            parameters[:] = best
        return outcome

    def _stable_epoch(self, epoch: int) -> float:
        """An epoch's cost. If our own rate diverges, go back and try a lower one."""
        learner, plan = self.learner, self.plan
        steps, records = learner.steps, len(self.history.cost)
        limit = plan.first_cost * (4 if plan.own_rate else _EXPLODED)
        for _ in range(_RETRIES):
            start = self._safe if plan.searches else learner.parameters.copy()
            cost = self._epoch(epoch)
            self._least_span = 1 if learner.steps - steps >= _MANY_STEPS else 3
            if cost <= limit and (plan.searches or _all_finite(learner.parameters)):
                self._safe = start  # an epoch's cost cannot vouch for its last step
                return cost
            if not plan.own_rate:
                break
            learner.parameters[:], learner.memory[:], learner.steps = self._safe, 0, steps
            self.history.truncate(records)
            self._lower(4)
        raise too_high(self.schedule.rate, plan.first_cost, cost, plan)

    def _epoch(self, epoch: int) -> float:
        by_batch, cost = self.history.by_batch, 0.0
        for stint in self.learner.run_epoch(self.schedule, by_batch):
            cost += stint.share * stint.cost
            if by_batch:
                self._record(epoch, stint.rate, stint.cost)
            self._advance(stint.share)
            checkpoint()
        if not by_batch:
            self._record(epoch, stint.rate, cost)
        return cost

    def _record(self, epoch: int, rate: float, cost: float) -> None:
        weights = self.learner.weights() if self.history.weights else None
        self.history.add(epoch, self.learner.steps, rate, cost * self.plan.cost_unit, weights)

    def _after_a_rise(self, before: float, cost: float) -> None:
        plan = self.plan
        if plan.must_fall and cost > before + 1e-9 * plan.first_cost:
            raise too_high(self.schedule.rate, before, cost, plan)
        if plan.restarts:
            self.learner.memory[0] = 0  # momentum has carried us past the bottom

    def _reason_to_stop(self) -> str | None:
        plan, watch = self.plan, self._watch
        if self.validation_loss is not None and watch.stalled:
            return "early_stopping"
        if plan.tol is None:
            return None
        if not plan.noisy:
            return "converged" if self.learner.settled or watch.flat else None
        done = watch.flat if self.schedule.adaptive else watch.stalled
        return "no_improvement" if done else None

    def _adapt(self) -> None:
        """Halve the rate on a plateau. Until the first, double it while the cost keeps falling."""
        watch = self._watch
        if self.validation_loss is not None:
            if watch.stalls > watch.patience // 3:  # try lower rates before patience runs out
                self._lower(2)
        elif watch.levelled(self._least_span):
            self._lower(2)
        elif watch.falling and self.schedule.rate < self._highest:
            self.schedule.rate *= 2
            watch.start_again()

    def _lower(self, factor: float) -> None:
        self.schedule.rate /= factor
        self._highest = 0.0
        self._watch.start_again()


def _all_finite(values: np.ndarray) -> bool:
    return isfinite(np.vdot(values, values)) or bool(np.isfinite(values).all())  # quick on few


def _report(epoch: int, outcome: Outcome) -> None:
    held_out = "".join(f", validation loss {loss:.8g}" for loss in outcome.validation_losses[-1:])
    print(f"Epoch {epoch}: cost {outcome.costs[-1]:.8g}{held_out}", file=sys.stderr)
