"""Choosing alpha from a short first run.

A Gaussian prior on the weights is a penalty in proportion to the noise in the targets. Noise cannot
be told from the training loss, which a net can drive to zero, but the best loss that a pilot run
reaches on held-out rows is a fair estimate. The real run then has every row to learn from.
"""

from dataclasses import replace

import numpy as np

from keenfit.evaluate.splitting.splits import split_rows
from keenfit.models.neural.examples import Feed
from keenfit.models.neural.fitting import Design, Run
from keenfit.models.neural.settings import Settings
from keenfit.optimize.history import History
from keenfit.optimize.losses import BINARY, CATEGORICAL

LEAST_ROWS, LEAST_EPOCHS = 20, 10
_PRIORS = (10, 30)  # the penalty against the summed loss, for each unit of held-out loss
_LEAST_CROSS_ENTROPY = 1e-3  # so that separable classes do not make a net boundlessly sure
_MOST_HELD_OUT = 2000  # rows
_STEPS, _PATIENCE = 2000, 250  # steps


def piloted(design: Design, settings: Settings, feed: Feed, rng: np.random.Generator) -> Settings:
    """With alpha chosen and, if the pilot learned slowly and max_iter is open, more epochs."""
    rows = len(feed.examples)
    count = min(rows // 5, _MOST_HELD_OUT)
    parts = split_rows(rows, (rows - count, count), random_state=rng)
    training, held_out = (replace(feed, source=feed.examples.only(part)) for part in parts)
    steps = -(-(rows - count) // settings.batch)
    epochs = -(-_STEPS // steps)
    epochs = epochs if settings.own_length else min(epochs, settings.max_iter)
    short = replace(
        settings,
        schedule=replace(settings.schedule, decay="closing", span=steps * epochs, adaptive=False),
        max_iter=epochs,
        own_schedule=False,
        tol=0.01,
        patience=max(3, _PATIENCE // steps),
        verbose=False,
    )
    losses = Run(design, short, training, rng).train(History(), held_out, 1, 0).validation_losses
    rows = len(feed.source)  # the pilot may have had only a sample
    classifies = design.loss.kind in (BINARY, CATEGORICAL)
    least = _LEAST_CROSS_ENTROPY if classifies else 0.0
    noise = float(np.clip(min(losses) / len(feed.targets.centre), least, 1))
    prior = float(np.clip(np.sqrt(rows), *_PRIORS)) * feed.source.mean_weight
    if not classifies:  # the more of a target's spread is noise, the less the weights must explain
        prior *= 1 + noise
    alpha = prior * noise * settings.rows_penalised / rows
    needed = 2 * int(np.argmin(losses)) * len(feed.examples) // rows if settings.own_length else 0
    return replace(settings.lasting(max(settings.max_iter, needed)), alpha=alpha)
