"""The training loop's view of a net."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from math import fsum
from typing import Any

import numpy as np

from keenfit.compute.target import TARGET
from keenfit.compute.threads import thread_count
from keenfit.compute.turns import new_tally
from keenfit.models.neural.examples import Feed
from keenfit.models.neural.network import Network
from keenfit.models.neural.passes import Method, Piece, run_batches
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.shuffle import shuffle
from keenfit.optimize.training import Stint

_STINT = 2**29  # multiplications in the forward passes
_UPDATE = 32  # rows whose forward pass costs as much as an update
_LEAST_ROWS = 16  # of a batch, for each thread
_LEAST_WORK = 2**25 if TARGET.bits > 256 else 2**23  # multiplications, likewise
_NO_STEPS = np.empty(0)


def useful_threads(net: Network, batch: int, feed: Feed) -> int:
    """For the steps. Weights must cross between cores at each, so only a large net gains.

    Distorting images is about as much work again, and gets half of the threads.
    """
    threads = thread_count(feed.n_jobs) // (1 if feed.augmenter is None else 2)
    return max(1, min(threads, batch // _LEAST_ROWS, len(net.parameters) * batch // _LEAST_WORK))


class NetLearner:
    def __init__(
        self, net: Network, method: Method, feed: Feed, rng: np.random.Generator, shuffles: bool
    ) -> None:
        self.net, self.method, self.feed, self.rng = net, method, feed, rng
        self.parameters, self.memory = net.parameters, net.memory
        self.steps, self.settled = 0, False
        self._tally = new_tally(method.parts)
        self._others = [net.for_another_thread() for _ in range(method.parts - 1)]
        self._order = np.arange(len(feed.examples), dtype=np.uint32)
        self._shuffles = shuffles and method.batch < len(feed.source)
        self._stint = 1 + _STINT // (len(net.parameters) * (method.batch + _UPDATE))

    def run_epoch(self, schedule: Schedule, singly: bool) -> Iterator[Stint]:
        batch, total = self.method.batch, len(self.feed.source)
        with self._pool() as pool:
            for feed in self.feed.windows(batch, self.rng if self._shuffles else None):
                whole, seed = feed is self.feed, self.method.seed + self.steps * batch
                order = self._order if whole else np.arange(len(feed.examples), dtype=np.uint32)
                if self._shuffles:
                    shuffle(order, self.rng)
                for piece in feed.pieces(order, batch, 1 if singly else self._stint, seed):
                    rows = len(piece.picks)
                    rates = schedule.rates(self.steps, -(-rows // batch))
                    cost = self.run_piece(piece, rates, pool)
                    self.steps += len(rates)
                    yield Stint(rows / total, cost / rows, float(rates[-1]))

    def mean_loss(self, feed: Feed, rows: int) -> float:
        """Over the feed's first `rows` rows, with no dropout and no penalty."""
        pieces = feed.pieces(np.arange(rows, dtype=np.uint32), self.method.batch, self._stint, 0)
        with self._pool() as pool:
            return sum(self.run_piece(piece, _NO_STEPS, pool) for piece in pieces) / rows

    def _pool(self) -> AbstractContextManager[Any]:
        return ThreadPoolExecutor(len(self._others)) if self._others else nullcontext()

    def run_piece(self, piece: Piece, rates: np.ndarray, pool: Executor) -> float:
        """The sum of the rows' costs. With no `rates`, no step is taken."""
        batches, rounds = -(-len(piece.picks) // self.method.batch), 2 if len(rates) else 1
        costs = np.zeros((batches, rounds, self.method.parts))
        self._tally.fill(0)
        shared: Any = self.method, piece, rates, self.steps, self._tally, costs
        others = [pool.submit(run_batches, *each, *shared) for each in enumerate(self._others, 1)]
        run_batches(0, self.net, *shared)
        for other in others:
            if not other.cancel():
                other.result()
        return fsum(costs.ravel().tolist())

    def weights(self) -> np.ndarray:
        return self.parameters.copy()
