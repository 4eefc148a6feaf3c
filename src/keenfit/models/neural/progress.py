"""Carrying on from an earlier fit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenfit.models.neural.fitting import Run
from keenfit.models.neural.network import Layers
from keenfit.models.neural.scaling import Scaling, in_scaled_units
from keenfit.models.neural.settings import USUAL_BATCH, Settings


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

    @classmethod
    def of(cls, run: Run, by_column: bool, online: bool, earlier: Progress | None) -> Progress:
        net, feed, learner = run.net, run.feed, run.learner
        memory = [[(w.copy(), b.copy()) for w, b in net.layers(m)] for m in net.memory if online]
        rule, seed = run.settings.rule.kind, int(learner.rng.integers(2**62))
        settled, streamed = (earlier.settled, earlier.streamed) if earlier else (0.0, 0.0)
        rows = (settled, streamed + len(feed.source)) if online else (float(len(feed.source)), 0.0)
        return cls(feed.inputs, feed.targets, by_column, memory, rule, learner.steps, seed, *rows)

    def faded(self, factor: float) -> Progress:
        return self._replace(
            inputs=self.inputs.faded(factor),
            targets=self.targets.faded(factor),
            settled=self.settled * factor,
        )

    def adjusted(
        self, settings: Settings, rows: int, alpha: float | None, online: bool
    ) -> Settings:
        """For going on with so many `rows`, and with an `alpha` that was chosen before, if any.

        `fit` ends at a rate near zero, and a few rows at the full rate would undo its work.
        """
        streamed = self.streamed + rows
        if alpha is not None:
            usual = min(max(settings.rows_penalised, round(self.settled)), USUAL_BATCH)
            penalised = usual if settings.own_batch else settings.rows_penalised
            settings = replace(settings, alpha=alpha, rows_penalised=penalised)
        if online and settings.own_rate:
            return settings.faster(streamed / (streamed + self.settled))
        return settings

    def carry_on(self, run: Run, fitted: Layers, online: bool) -> None:
        """Take up the fitted layers, in scalings that the latest rows have moved."""
        net = run.net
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
