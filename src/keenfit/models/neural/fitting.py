"""One run of training: lay a net out, feed it, and hand it to the training loop."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenfit.models.neural.examples import Feed
from keenfit.models.neural.learner import NetLearner, useful_threads
from keenfit.models.neural.network import lay_out, random_layers
from keenfit.models.neural.passes import Method
from keenfit.models.neural.settings import Settings
from keenfit.optimize.history import History
from keenfit.optimize.losses import Loss
from keenfit.optimize.penalties import Penalty
from keenfit.optimize.training import Outcome, Plan, Training, too_high

_SAMPLE = 256  # rows, on which the first loss is measured
_SURGE = 25  # a net's cost may rise this far, and come down again


class Design(NamedTuple):
    """The first three have an entry for each level, from the inputs to the outputs."""

    sizes: list[int]
    activations: list[int]
    dropout: list[float]
    loss: Loss


class Run:
    def __init__(
        self, design: Design, settings: Settings, feed: Feed, rng: np.random.Generator
    ) -> None:
        self.settings, self.feed = settings, feed
        self.net = net = lay_out(*design[:3], settings.batch, len(feed.targets.centre))
        alpha = settings.alpha / (settings.rows_penalised * feed.source.mean_weight)
        each = np.full_like(net.gradient, alpha)
        penalty = Penalty.of(settings.l1_share * each, (1 - settings.l1_share) * each)
        seed, parts = int(rng.integers(2**62)), useful_threads(net, settings.batch, feed)
        method = Method(
            design.loss, penalty, settings.rule, settings.batch, feed.mostly_zero(), seed, parts
        )
        self.learner = NetLearner(net, method, feed, rng, settings.shuffle)
        net.put(net.parameters, random_layers(design.sizes, design.activations, rng))

    def train(
        self, history: History, validation: Feed | None, cost_unit: float, earlier_epochs: int
    ) -> Outcome:
        settings, first = self.settings, self._first_cost()
        # While a rate is high the cost only seems to have levelled. One that runs down must finish.
        watches = validation is not None or settings.schedule.decay != "linear"
        plan = Plan(
            settings.max_iter,
            settings.tol if watches else None,
            settings.patience,
            first_cost=first * (_SURGE if settings.own_rate else 1),
            typical_cost=1.0,
            noisy=True,
            own_rate=settings.own_rate,
            cost_unit=cost_unit,
            verbose=settings.verbose,
        )
        watched = None if validation is None else self._loss_on(validation)
        # With held-out rows, lower rates are tried before patience runs out.
        adaptive = settings.schedule.adaptive or (validation is not None and settings.own_schedule)
        schedule = replace(settings.schedule, adaptive=adaptive)
        training = Training(self.learner, schedule, plan, history, watched)
        outcome = training.run(earlier_epochs)
        # The costs so far were taken before their steps, so the last step is still unseen.
        if not (settings.own_rate or (last := self._sample_loss()) <= _SURGE * first):
            raise too_high(settings.schedule.rate, first, last, plan)
        return outcome

    def _loss_on(self, feed: Feed) -> Callable[[], float]:
        return lambda: self.learner.mean_loss(feed, len(feed.examples))

    def _sample_loss(self) -> float:
        return self.learner.mean_loss(self.feed, min(_SAMPLE, len(self.feed.examples)))

    def _first_cost(self) -> float:
        """No less than 1, which is about the loss of a net that has learned nothing."""
        penalty, w = self.learner.method.penalty, self.net.parameters
        size = penalty.l1[0] * np.abs(w).sum() + penalty.l2[0] * np.square(w).sum() / 2
        return max(1.0, self._sample_loss()) + float(size)
