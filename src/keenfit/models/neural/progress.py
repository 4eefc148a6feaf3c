"""Carrying on from an earlier fit.

Steps on new rows alone would forget the rows of `fit`. So they move a free copy of the net, and the
model is the mean of that copy and of the fitted net, the *anchor*, weighted by their rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenfit.models.neural.fitting import Run
from keenfit.models.neural.network import Layers
from keenfit.models.neural.scaling import Scaling, in_scaled_units
from keenfit.models.neural.settings import USUAL_BATCH, Settings

_FORGOTTEN = 1e-3


class Progress(NamedTuple):
    """What `partial_fit` and `warm_start` need to carry on."""

    inputs: Scaling
    targets: Scaling
    by_column: bool
    memory: list[Layers]  # the update rule's, kept only by `partial_fit`
    rule: int
    steps: int
    seed: int
    settled: float  # the rows that `fit` learned from
    streamed: float  # and that `partial_fit` has since
    anchor: Layers | None

    @classmethod
    def of(
        cls,
        run: Run,
        by_column: bool,
        online: bool,
        earlier: Progress | None,
        anchor: Layers | None,
    ) -> Progress:
        net, feed, learner = run.net, run.feed, run.learner
        memory = [[(w.copy(), b.copy()) for w, b in net.layers(m)] for m in net.memory if online]
        rule, seed = run.settings.rule.kind, int(learner.rng.integers(2**62))
        settled, streamed = (earlier.settled, earlier.streamed) if earlier else (0.0, 0.0)
        rows = (settled, streamed + len(feed.source)) if online else (float(len(feed.source)), 0.0)
        return cls(
            feed.inputs, feed.targets, by_column, memory, rule, learner.steps, seed, *rows, anchor
        )

    def faded(self, factor: float) -> Progress:
        return self._replace(
            inputs=self.inputs.faded(factor),
            targets=self.targets.faded(factor),
            settled=self.settled * factor,
            streamed=self.streamed * factor,
        )

    def adjusted(self, settings: Settings, alpha: float | None) -> Settings:
        """For going on with an `alpha` that was chosen before, if any."""
        if alpha is None:
            return settings
        usual = min(max(settings.rows_penalised, round(self.settled)), USUAL_BATCH)
        penalised = usual if settings.own_batch else settings.rows_penalised
        return replace(settings, alpha=alpha, rows_penalised=penalised)

    def anchor_for(self, fitted: Layers) -> Layers | None:
        """None once the rows of `fit` count for next to nothing."""
        if self.settled <= _FORGOTTEN * self.streamed:
            return None
        return self.anchor or fitted

    def blended(self, free: Layers) -> Layers:
        assert self.anchor is not None
        return _between(self.anchor, free, self.streamed / (self.streamed + self.settled))

    def carry_on(self, run: Run, fitted: Layers, online: bool, anchor: Layers | None) -> None:
        """Take up the fitted layers, or their free copy, in scalings that new rows have moved."""
        net = run.net
        if anchor is not None and self.anchor is not None:
            fitted = _between(anchor, fitted, 1 + self.settled / self.streamed)
        inputs = self.inputs.followed_by(run.feed.inputs)
        targets = self.targets.followed_by(run.feed.targets)
        layers, fresh = in_scaled_units(fitted, inputs, targets), net.layers(net.parameters)
        # A column that has not varied so far has learned nothing, and keeps its random start.
        unseen = inputs.gain == 0
        layers[0][0][unseen] = fresh[0][0][unseen]
        layers[-1] = np.where(targets.gain == 0, fresh[-1][0], layers[-1][0]), layers[-1][1]
        if run.feed.whitening is not None:
            layers = run.feed.whitening.for_whitened_rows(layers)
        net.put(net.parameters, layers)
        if online and self.memory and self.rule == run.settings.rule.kind:
            run.learner.steps = self.steps
            for flat, moments in zip(net.memory, self.memory, strict=True):
                net.put(flat, moments)


def _between(start: Layers, end: Layers, share: float) -> Layers:
    pairs = zip(start, end, strict=True)
    return [(w + share * (far_w - w), b + share * (far_b - b)) for (w, b), (far_w, far_b) in pairs]
