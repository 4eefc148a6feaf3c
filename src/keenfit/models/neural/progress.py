"""Carrying on from an earlier fit."""

from typing import NamedTuple

import numpy as np

from keenfit.models.neural.fitting import Run
from keenfit.models.neural.network import Layers
from keenfit.models.neural.scaling import Scaling, in_scaled_units


class Progress(NamedTuple):
    """What `partial_fit` and `warm_start` need to carry on."""

    inputs: Scaling
    targets: Scaling
    by_column: bool
    memory: list[Layers]  # the update rule's, kept only by `partial_fit`
    rule: int
    steps: int
    seed: int

    @classmethod
    def of(cls, run: Run, by_column: bool, online: bool) -> "Progress":
        net, feed, learner = run.net, run.feed, run.learner
        memory = [[(w.copy(), b.copy()) for w, b in net.layers(m)] for m in net.memory if online]
        rule, seed = run.settings.rule.kind, int(learner.rng.integers(2**62))
        return cls(feed.inputs, feed.targets, by_column, memory, rule, learner.steps, seed)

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
