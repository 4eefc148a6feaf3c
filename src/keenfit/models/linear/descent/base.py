"""What the two descent estimators share: fitting, carrying on, and the cost at any weights."""

import warnings
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from keenfit.compute.parameters import check_flag
from keenfit.compute.randomness import generator, seed_from
from keenfit.compute.threads import same_workers, serial_blas
from keenfit.compute.vector import LANES
from keenfit.errors import InputError, warn
from keenfit.models.base import afresh, require_fitted
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.linear.base import LinearModel
from keenfit.models.linear.dependence import BLURRED
from keenfit.models.linear.descent.aim import Aim
from keenfit.models.linear.descent.columns import Columns, summarise
from keenfit.models.linear.descent.coordinates import Coordinates
from keenfit.models.linear.descent.descent import Descent, batch_of, worth_whitening
from keenfit.models.linear.descent.objective import Objective
from keenfit.models.linear.descent.rows import PartRows, Rows
from keenfit.models.linear.descent.settings import Settings, settings_of
from keenfit.models.linear.descent.starts import carry_on, held_out, start_from
from keenfit.models.stepwise.estimators import Stepwise
from keenfit.models.stepwise.options import strengths
from keenfit.optimize.history import History
from keenfit.optimize.training import Outcome

_UNFINISHED = {
    "max_iter": "The cost was still changing after max_iter={} epochs. Raise max_iter, or set "
    "tol=None if that many epochs is what you want.",
    "stuck": "The cost stopped falling well above its least value: on these columns, at this rate, "
    "descent cannot reach the optimum. Set standardize=True, and leave the rate to be chosen.",
}
_MOST_KEPT = 128  # columns, for which correlations are kept for `partial_fit`

_TINY = 2**15  # multiplications in a product, for which BLAS never uses threads


class Progress(NamedTuple):
    """What `partial_fit` needs to carry on."""

    columns: Columns
    memory: np.ndarray | None  # the update rule's
    rule: int
    steps: int
    seed: int
    settled: float  # of the columns' rows, those that `fit` reached the optimum of
    flatness: float  # how many times less curved than it could be, the loss was there

    def faded(self, factor: float) -> Progress:
        return self._replace(columns=self.columns.faded(factor), settled=self.settled * factor)


class GradientDescent(LinearModel, Stepwise):
    """Subclasses give the parameters, `_rows` and `_aim`."""

    warm_start: bool
    random_state: Any
    n_features_in_: int
    progress_: Progress

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Rows:
        raise NotImplementedError

    def _aim(self) -> Aim:
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any = None,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train, from the starting weights if given. `X_val` and `y_val` turn on early stopping."""
        if check_flag("warm_start", self.warm_start) and hasattr(self, "coef_"):
            coef_init = self.coef_ if coef_init is None else coef_init
            intercept_init = self.intercept_ if intercept_init is None else intercept_init
        self._fit(X, y, sample_weight, (coef_init, intercept_init), X_val, y_val, sample_weight_val)
        return self

    @afresh
    def _fit(self, X: Any, y: Any, weights: Any, start: tuple[Any, Any], *given: Any) -> None:
        settings, seed = settings_of(self, online=False), seed_from(self.random_state)
        offered = any(part is not None for part in given)
        holds_out = not offered and check_flag("early_stopping", self.early_stopping)
        with ExitStack() as stack, np.errstate(all="ignore"):
            rows, aim = self._source(X, y, weights, first=True, fitting=True), self._aim()
            _take_cores(rows, aim, stack)
            rng = generator(seed) if holds_out or batch_of(rows, settings) < len(rows) else None
            rows, validation = self._divided(rows, settings, holds_out, rng, stack)
            validation = self._validation_rows(*given) if offered else validation
            columns = self._columns(rows, worth_whitening(rows, settings, aim.outputs))
            descent = Descent(rows, columns, aim, settings, rng)
            start_from(descent, *start)
            history = History(settings.by_batch)
            outcome = descent.run(history, validation, 0)
            levelled = outcome.reason in ("converged", "no_improvement")
            if levelled and not settings.standardize and descent.is_stuck(aim):
                outcome.reason = "stuck"
        settled = 0.0 if outcome.reason in _UNFINISHED else float(columns.rows)
        flatness = aim.flatness(outcome.costs[-1])
        self._keep(descent, history, outcome, seed_from(rng or seed), settled, flatness)
        if descent.blurred:
            warn(BLURRED)
        self._comment(settings, outcome)

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, forgetting: float) -> None:
        settings, progress = settings_of(self, online=True), getattr(self, "progress_", None)
        self._check_online(forgetting)
        seed = seed_from(self.random_state) if progress is None else progress.seed
        history = History(settings.by_batch) if progress is None else self.history_
        records = len(history.cost)
        with ExitStack() as stack, np.errstate(all="ignore"):
            rows = self._source(X, y, sample_weight, first=progress is None, fitting=False)
            _take_cores(rows, aim := self._aim(), stack)
            rng = generator(seed) if batch_of(rows, settings) < len(rows) else None
            rows = self._divided(rows, settings, False, rng, stack)[0]
            columns = self._columns(rows, worth_whitening(rows, settings, aim.outputs))
            if progress is not None:
                progress = progress.faded(forgetting)
                columns = progress.columns.merge(columns)
            descent = Descent(rows, columns, aim, settings, rng)
            if progress is not None:
                carry_on(descent, self, progress)
            try:
                outcome = descent.run(history, None, getattr(self, "n_iter_", 0))
            except BaseException:
                history.truncate(records)
                raise
        earlier = (0.0, 1.0) if progress is None else (progress.settled, progress.flatness)
        self._keep(descent, history, outcome, seed_from(rng or seed), *earlier)

    def _source(self, X: Any, y: Any, weights: Any, first: bool, fitting: bool) -> Rows | PartRows:
        if (supply := self._supply(X, y, weights, first, fitting)) is None:
            X = as_matrix(self, X, fitting=first, sparse=True, finite=False)
            return self._rows(X, y, weights, fitting)
        return Rows.of(*supply.sample()) if supply.small else PartRows(supply)

    def _divided(
        self,
        rows: Rows | PartRows,
        settings: Settings,
        holds_out: bool,
        rng: np.random.Generator | None,
        files: ExitStack,
    ) -> tuple[Rows | PartRows, Rows | None]:
        """The rows to train on, in a form that gives their batches, and any to stop by."""
        if rng is None:  # one batch of every row
            return rows, None
        if isinstance(rows, Rows):
            if settings.shuffle and settings.batch_size == 1:
                rows = rows.laid_by_row(self.n_jobs)
            return held_out(self, rows, self._aim().classifies, rng) if holds_out else (rows, None)
        deck, validation = self._dealt(rows.supply, holds_out, rng, files)
        return PartRows(deck), validation and Rows.of(*validation)

    def _columns(self, rows: Rows | PartRows, with_products: bool) -> Columns:
        columns = summarise(rows, with_products, self.n_jobs)
        if isinstance(rows, Rows) and (
            len(rows) < len(rows.y) or not np.isfinite(columns.mean).all()
        ):
            require_finite(self, rows.X)
        return columns

    def _keep(
        self,
        descent: Descent,
        history: History,
        outcome: Outcome,
        seed: int,
        settled: float,
        flatness: float,
    ) -> None:
        coordinates, learner, columns = descent.coordinates, descent.learner, descent.columns
        aim, (coef, level) = coordinates.aim, coordinates.line(learner.parameters)
        line = (coef, level) if aim.classifies else (coef[0], level[0])
        self._set_line(line[0], coordinates.centre, line[1], aim.spread)
        if aim.epsilon:
            self.epsilon_ = aim.epsilon
        self._keep_outcome(history, outcome)
        if self.n_features_in_ > _MOST_KEPT:
            columns = columns._replace(products=None)
        memory, rule = learner.memory.copy() if learner.memory.any() else None, learner.state.rule
        self.progress_ = Progress(
            columns, memory, rule.kind, learner.steps, seed, settled, flatness
        )

    def _comment(self, settings: Settings, outcome: Outcome) -> None:
        if settings.tol and outcome.reason in _UNFINISHED:
            message = _UNFINISHED[outcome.reason].format(settings.max_iter)
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def cost(self, X: Any, y: Any, weights: Any = None, sample_weight: Any = None) -> Any:
        """The mean loss plus the penalty, at the fitted weights or at any others.

        `weights` are laid out as in `history_.weights`, with the intercept first. Axes before those
        give an array of costs, such as a grid for contours.
        """
        require_fitted(self)
        rows = self._rows(as_matrix(self, X, sparse=True), y, sample_weight)
        aim = self._aim()._replace(epsilon=getattr(self, "epsilon_", 0.0))
        p = self.n_features_in_
        shape = (p + 1,) if aim.outputs == 1 else (aim.outputs, p + 1)
        if weights is None:
            weights = np.column_stack([self.intercept_, np.atleast_2d(self.coef_)]).reshape(shape)
        weights = np.asarray(weights, np.float64)
        if weights.shape[-len(shape) :] != shape:
            raise InputError(f"weights must end in the shape {shape}, but have {weights.shape}.")
        given, mean_weight = Coordinates.as_given(aim, p), rows.total_weight() / len(rows)
        penalty = given.penalty(*strengths(self))
        objective = Objective(rows, given.scaling, aim.loss(), penalty, mean_weight, self.n_jobs)
        costs = [
            objective.cost_and_gradient(given.parameters(w[:, 1:], w[:, 0]))[0]
            for w in weights.reshape(-1, aim.outputs, p + 1)
        ]
        return np.reshape(costs, weights.shape[: -len(shape)])[()]


def _take_cores(rows: Rows | PartRows, aim: Aim, stack: ExitStack) -> None:
    """Give the cores to our workers, and not to BLAS. On tiny data that would only take time."""
    width = rows.columns + LANES
    if width * width * max(len(rows), width, aim.outputs) > _TINY:
        stack.enter_context(serial_blas())
        stack.enter_context(same_workers())
