"""The training loop's view of a net."""

from collections.abc import Iterator

import numpy as np

from keenfit.models.neural.examples import Feed
from keenfit.models.neural.network import Network
from keenfit.models.neural.passes import Method, run_batches
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.shuffle import shuffle
from keenfit.optimize.training import Stint

_STINT = 2**29  # multiplications in the forward passes
_UPDATE = 32  # rows whose forward pass costs as much as an update
_NO_STEPS = np.empty(0)


class NetLearner:
    def __init__(
        self, net: Network, method: Method, feed: Feed, rng: np.random.Generator, shuffles: bool
    ) -> None:
        self.net, self.method, self.feed, self.rng = net, method, feed, rng
        self.parameters, self.memory = net.parameters, net.memory
        self.steps, self.settled = 0, False
        self._order = np.arange(len(feed.examples), dtype=np.uint32)
        self._shuffles = shuffles and method.batch < len(self._order)
        self._stint = 1 + _STINT // (len(net.parameters) * (method.batch + _UPDATE))

    def run_epoch(self, schedule: Schedule, singly: bool) -> Iterator[Stint]:
        order, batch = self._order, self.method.batch
        if self._shuffles:
            shuffle(order, self.rng)
        seed = self.method.seed + self.steps * batch
        for piece in self.feed.pieces(order, batch, 1 if singly else self._stint, seed):
            rows = len(piece.picks)
            rates = schedule.rates(self.steps, -(-rows // batch))
            cost = run_batches(self.net, self.method, piece, rates, self.steps)
            self.steps += len(rates)
            yield Stint(rows / len(order), cost / rows, float(rates[-1]))

    def mean_loss(self, feed: Feed, rows: int) -> float:
        """Over the feed's first `rows` rows, with no dropout and no penalty."""
        order = np.arange(rows, dtype=np.uint32)
        pieces = feed.pieces(order, self.method.batch, self._stint, 0)
        return sum(run_batches(self.net, self.method, p, _NO_STEPS, 0) for p in pieces) / rows

    def weights(self) -> np.ndarray:
        return self.parameters.copy()
