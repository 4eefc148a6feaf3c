"""One descent: choose coordinates, a learner and a schedule, and hand them to the training loop."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.models.linear.descent.aim import Aim, aim_at
from keenfit.models.linear.descent.columns import Columns, summarise
from keenfit.models.linear.descent.coordinates import (
    NO_WHITENER,
    bowl,
    chosen_coordinates,
    whitener,
)
from keenfit.models.linear.descent.learners import BatchLearner
from keenfit.models.linear.descent.objective import Objective
from keenfit.models.linear.descent.rates import chosen_schedule
from keenfit.models.linear.descent.rows import PartRows, Rows
from keenfit.models.linear.descent.search import SearchLearner
from keenfit.models.linear.descent.secants import SecantLearner
from keenfit.models.linear.descent.settings import Settings
from keenfit.models.linear.descent.steps import Batching, State
from keenfit.optimize.history import History
from keenfit.optimize.losses import SQUARED
from keenfit.optimize.penalties import Penalty, shrink
from keenfit.optimize.training import Outcome, Plan, Training, too_high
from keenfit.optimize.updates import PLAIN

_WIDEST_WHITENED, _WIDEST_ONLINE = 1024, 128  # columns
_CHEAP = 2**26  # multiplications an epoch
_HEADROOM = 64  # cross-entropy flattens as a classifier grows sure, and then allows higher rates
_MANY, _ROUND_ENOUGH = 10_000, 3.0  # single rows are stepped far faster if not decorrelated
_TRIAL = 12  # epochs
_WIDE = 1024  # columns, beyond which a step on sparse rows need not touch them all


def batch_of(rows: Rows | PartRows, settings: Settings) -> int:
    return min(settings.batch_size or len(rows), len(rows))


def worth_whitening(rows: Rows | PartRows, settings: Settings, outputs: int) -> bool:
    """It takes p² a step and p² of memory. Under an L1 penalty only a search can use it."""
    p, batch = rows.columns, batch_of(rows, settings)
    if not settings.standardize or p > _WIDEST_WHITENED:
        return False
    if settings.l1 and (batch < len(rows) or not settings.searches):
        return False
    if settings.online:
        return p <= _WIDEST_ONLINE
    fits = p <= 256 or 48 * p * p <= len(rows) * rows.row_size
    quick = p * p <= 2 * batch * rows.row_size or len(rows) // batch * p * p * outputs <= _CHEAP
    return fits and quick


class Descent:
    def __init__(
        self,
        rows: Rows | PartRows,
        columns: Columns,
        aim: Aim,
        settings: Settings,
        rng: np.random.Generator | None,
    ) -> None:
        self.settings, self.columns = settings, columns
        self.batch = batch = batch_of(rows, settings)
        self.stochastic = batch < len(rows) or settings.online
        aim = aim_at(aim, columns, settings.fit_intercept, None if settings.online else rows)
        touches = self._touches(rows, batch)
        self.coordinates = coordinates = chosen_coordinates(columns, aim, settings, touches)
        penalty = coordinates.penalty(settings.l1, settings.l2)
        self.objective = objective = Objective(
            rows,
            coordinates.scaling,
            aim.loss(coordinates.y_unit),
            penalty,
            columns.weight / columns.rows,
            settings.n_jobs,
        )
        state = self._state(penalty, touches, len(rows))
        whitened = bool(len(state.whitener))
        self.schedule = chosen_schedule(settings, columns, coordinates, objective, batch, whitened)
        self.exact = not (self.stochastic or aim.rough) and settings.rule.kind == PLAIN
        self.learner: BatchLearner | SearchLearner
        if self.exact and settings.searches:
            self.schedule.adaptive = False
            kind = SecantLearner if settings.standardize and not settings.l1 else SearchLearner
            self.learner = kind(objective, state, coordinates.weights)
            if settings.l1 and (moments := bowl(columns, coordinates, penalty)) is not None:
                self.learner.hessian = moments.matrix / aim.reach(coordinates.y_unit)
        else:
            batching = Batching(batch, objective.mean_weight, even=settings.rate is None)
            shuffler = rng if settings.shuffle else None
            self.learner = BatchLearner(
                objective,
                state,
                coordinates.weights,
                batching,
                shuffler,
                touches is not None,
                settings.simple,
            )

    def _touches(self, rows: Rows | PartRows, batch: int) -> np.ndarray | None:
        """Each column's chance to be in a batch, if batches touch only a few of many columns."""
        if not self.stochastic or rows.columns <= 8 * batch * rows.row_size:
            return None
        if rows.columns <= _WIDE and not (self.settings.simple and self.columns.products is None):
            return None
        return 1 - (1 - np.maximum(self.columns.stored[:-1], 1) / self.columns.rows) ** batch

    def _state(self, penalty: Penalty, touches: np.ndarray | None, rows: int) -> State:
        settings, p = self.settings, self.coordinates.scaling.columns
        white, self.blurred = NO_WHITENER, False
        if settings.standardize and not settings.l1:
            # The first few rows of a stream say little about correlations.
            doubt = min(1.0, p / self.columns.rows) ** 2 if settings.online else 0.0
            leeway = _ROUND_ENOUGH if settings.simple and rows >= _MANY else 1.0
            white, self.blurred = whitener(self.columns, self.coordinates, penalty, doubt, leeway)
        if touches is not None:
            chances = np.ones((self.objective.outputs, len(self.coordinates.scaling.scale)))
            chances[:, :p] = touches
            penalty = Penalty.of(penalty.l1 / chances.ravel(), penalty.l2 / chances.ravel())
        arrays = aligned_zeros((5, len(penalty.l1)))
        return State(arrays[0], arrays[1], arrays[2:4], settings.rule, penalty, white, arrays[4])

    def run(self, history: History, validation: Rows | None, earlier_epochs: int) -> Outcome:
        """Train from the learner's parameters. Costs come back in the user's units."""
        settings, coordinates, w = self.settings, self.coordinates, self.learner.parameters
        aim, unit = coordinates.aim, coordinates.y_unit
        miss = self.columns.target_spread(coordinates.scaling.y_centre)
        ignorant = aim.cost_of_missing(max(miss, aim.spread), unit)
        start = self._cost() if np.count_nonzero(w) else 0.0
        own_rate, noisy = settings.rate is None, self.stochastic or aim.rough
        plan = Plan(
            settings.max_iter,
            settings.tol,
            settings.patience,
            first_cost=max(start, ignorant),
            typical_cost=aim.cost_of_missing(aim.spread, unit),
            noisy=noisy,
            must_fall=self.exact and aim.kind == SQUARED and self._constant_rate(),
            own_rate=own_rate,
            searches=isinstance(self.learner, SearchLearner),
            restarts=own_rate and self.schedule.adaptive and not (noisy or settings.l1),
            headroom=_HEADROOM if aim.classifies and own_rate else 1,
            cost_unit=coordinates.cost_unit,
            verbose=settings.verbose,
        )
        if settings.keep_weights and not history.cost:
            history.weights.append(self.learner.weights())
        watched = None if validation is None else self._validation_loss(validation)
        outcome = Training(self.learner, self.schedule, plan, history, watched).run(earlier_epochs)
        if not own_rate:
            # The costs so far were taken before their steps, so the last step is still unseen.
            slack = 1e4 if settings.online else 1 + 1e-9 if plan.must_fall else 2
            if not (end := self._cost()) <= max(start, slack * ignorant):
                raise too_high(self.schedule.rate, plan.first_cost, end, plan)
        elif settings.l1 and noisy and validation is None and not settings.online:
            self._clear_jitter()
        return outcome

    def is_stuck(self, given: Aim) -> bool:
        """Do a few steps on standardised columns gain much? On raw ones descent can only crawl."""
        careful = replace(
            self.settings,
            standardize=True,
            batch_size=None,
            rule=self.settings.rule._replace(kind=PLAIN),
            schedule="auto",
            rate=None,
            max_iter=_TRIAL,
            shuffle=False,
            keep_weights=False,
            verbose=False,
        )
        rows = self.objective.rows
        columns = summarise(rows, worth_whitening(rows, careful, given.outputs), careful.n_jobs)
        trial = Descent(rows, columns, given, careful, None)
        coef, intercept = self.coordinates.line(self.learner.parameters)
        level = intercept + coef @ trial.coordinates.centre
        trial.learner.parameters[:] = trial.coordinates.parameters(coef, level)
        costs, aim = trial.run(History(), None, 0).costs, trial.coordinates.aim
        jitters = self.stochastic and self.settings.rate is not None
        negligible = (1e-4 if self.stochastic else 1e-6) * aim.cost_of_missing(aim.spread, 1.0)
        usual = max(costs[0], negligible)
        return costs[0] - min(costs) > usual * (0.25 if jitters else 0.01)

    def _constant_rate(self) -> bool:
        return self.schedule.decay == "constant" and not self.schedule.adaptive

    def _cost(self) -> float:
        return self.objective.cost_and_gradient(self.learner.parameters)[0]

    def _validation_loss(self, rows: Rows) -> Callable[[], float]:
        weight = rows.total_weight() / len(rows)
        if rows.sparse and self.coordinates.centre.any():
            rows = rows.with_full_columns(np.flatnonzero(self.coordinates.centre))
        held_out = replace(self.objective, rows=rows, mean_weight=weight)
        return lambda: held_out.loss_and_gradient(self.learner.parameters, rows.picks)[0]

    def _clear_jitter(self) -> None:
        """Noisy steps leave weights near zero that belong at zero. One exact step tells which."""
        w = self.learner.parameters
        cost, gradient = self.objective.cost_and_gradient(w)
        rate = self.coordinates.aim.reach(self.coordinates.y_unit)
        for _ in range(4):
            stepped = w - rate * gradient
            shrink(self.objective.penalty, stepped, np.full_like(w, rate))
            cleared = np.where((stepped == 0) & (self.objective.penalty.l1 > 0), 0.0, w)
            if self.objective.cost_and_gradient(cleared)[0] <= cost * (1 + 1e-4):
                w[:] = cleared
                return
            rate /= 8
