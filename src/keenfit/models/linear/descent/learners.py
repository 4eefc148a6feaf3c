"""Epochs of steps at scheduled rates, on batches of any size."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from keenfit.compute.threads import ordered_map, thread_count
from keenfit.models.linear.descent.objective import Objective
from keenfit.models.linear.descent.rows import PIECE, PartRows, Piece, Rows, cut
from keenfit.models.linear.descent.single_rows import run_rows
from keenfit.models.linear.descent.steps import Batching, State, Stretch, run_batches, take_step
from keenfit.models.linear.descent.touched import run_entries, run_touched
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.shuffle import is_mixed, shuffle
from keenfit.optimize.training import Stint

_STINT = 2**24  # multiplications
_MOST_GATHERERS = 4  # more would only hold memory while they wait for the steps
_CACHED, _SHORT = 2**23, 128  # values, columns
_SHORTEST_RUN, _LONGEST_RUN = 8, 32  # rows
_MOST_STEPS = 2**17  # in a stint


class LinearLearner:
    """The training loop's view of a linear model."""

    def __init__(
        self, objective: Objective, state: State, as_weights: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self.objective, self.state, self._as_weights = objective, state, as_weights
        self.parameters, self.memory = state.w, state.memory
        self.steps, self.settled = 0, False

    def weights(self) -> np.ndarray:
        return self._as_weights(self.parameters)


class BatchLearner(LinearLearner):
    """Small batches run in a kernel, one after another. A large one is shared among threads."""

    def __init__(
        self,
        objective: Objective,
        state: State,
        as_weights: Callable[[np.ndarray], np.ndarray],
        batching: Batching,
        rng: np.random.Generator | None,
        touched_only: bool,
        simple: bool,
    ) -> None:
        super().__init__(objective, state, as_weights)
        self.batching, self.rng, self.touched_only = batching, rng, touched_only
        self.simple = simple

    def run_epoch(self, schedule: Schedule, singly: bool) -> Iterator[Stint]:
        whole, size = self.objective, self.batching.size
        if isinstance(whole.rows, PartRows) and size == len(whole.rows):
            yield self._large(*whole.over_all_rows(self.parameters), size, schedule)
            return
        for rows in whole.rows.windows(size, self.rng, whole.n_jobs):
            objective = whole if rows is whole.rows else replace(whole, rows=rows)
            yield from self._run_window(objective, schedule, singly)

    def _run_window(
        self, objective: Objective, schedule: Schedule, singly: bool
    ) -> Iterator[Stint]:
        order, size = objective.rows.picks, self.batching.size
        if self.rng is not None and size < len(order):
            shuffle(order, self.rng, self._run_length(objective.rows))
        if size > objective.block and not self.touched_only:
            for picks in cut(order, size):
                loss, gradient = objective.loss_and_gradient(self.parameters, picks)
                yield self._large(loss, gradient, len(picks), schedule)
            return
        stint = size if singly else size * self._steps_in_stint(objective.rows)
        for piece in self._pieces(objective.rows, stint, singly):
            count = len(piece.picks)
            rates = schedule.rates(self.steps, -(-count // size))
            cost = self._small(objective, piece, rates) / count
            self.steps += len(rates)
            yield Stint(count / len(self.objective.rows), cost, float(rates[-1]))

    def _run_length(self, rows: Rows) -> int:
        """Short rows that are far from the cache come several times sooner with their neighbours.

        Neighbours that are alike add to the noise. If y shows that, rows are shuffled one by one;
        what it does not show, only our own falling rate takes out again. A run of alike residuals
        adds as much noise as that many more columns would, so wider rows may have longer runs.
        """
        far = not rows.sparse and rows.X.size >= _CACHED and rows.columns <= _SHORT
        run = min(max(rows.columns // 2, _SHORTEST_RUN), _LONGEST_RUN)
        return run if far and self.simple and self.batching.even and is_mixed(rows.y, run) else 1

    def _pieces(self, rows: Rows, size: int, singly: bool) -> Iterator[Piece]:
        """Rows that must be converted are made ready on other threads, ahead of their turn."""
        threads = 1 if rows.in_place or singly else thread_count(self.objective.n_jobs)
        return ordered_map(rows.piece, cut(rows.picks, size), min(threads, _MOST_GATHERERS))

    def _steps_in_stint(self, rows: Rows) -> int:
        state, values = self.state, self.batching.size * rows.row_size
        work = values * self.objective.outputs
        if not self.touched_only:
            work += len(state.w) * (1 + len(state.whitener))
        return 1 + min(_STINT // work, _MOST_STEPS if rows.in_place else PIECE // values)

    def _large(self, loss: float, gradient: np.ndarray, count: int, schedule: Schedule) -> Stint:
        self.state.gradient[:] = gradient
        if self.batching.even:
            self.state.gradient[:] *= count / self.batching.size
        rate = float(schedule.rates(self.steps, 1)[0])
        self.steps += 1
        cost = loss + take_step(self.state, rate, self.steps)
        return Stint(count / len(self.objective.rows), cost, rate)

    def _small(self, objective: Objective, piece: Piece, rates: np.ndarray) -> float:
        state, batching, scratch = self.state, self.batching, objective.own_scratch
        stretch = Stretch(
            piece, batching, objective.scaling, objective.loss, scratch, rates, self.steps
        )
        simple = self.simple
        if self.touched_only:
            return (run_entries if simple else run_touched)(stretch, state)
        if simple and objective.outputs == 1 and not (len(state.whitener) or objective.rows.sparse):
            return run_rows(stretch, state, objective.n_jobs if objective.rows.in_place else 1)
        return run_batches(stretch, state)
