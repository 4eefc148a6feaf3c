"""What the cost did during training."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy import polars as pl

from keenfit.errors import InputError

_MOST_NUMBERS = 2**25


@dataclass
class History:
    """A record for each epoch or, if `by_batch`, for each step.

    `cost` is the mean cost of the record's batches, each taken just before its own step.
    `validation_loss` is taken at the end of an epoch, and is NaN elsewhere. `weights`, if kept, has
    a first row for the start and then a row for the end of each record.
    """

    by_batch: bool = False
    epoch: list[int] = field(default_factory=list)
    step: list[int] = field(default_factory=list)
    rate: list[float] = field(default_factory=list)
    cost: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    weights: list[np.ndarray] = field(default_factory=list)

    def add(
        self, epoch: int, step: int, rate: float, cost: float, weights: np.ndarray | None
    ) -> None:
        self.epoch.append(epoch)
        self.step.append(step)
        self.rate.append(rate)
        self.cost.append(cost)
        self.validation_loss.append(np.nan)
        if weights is not None:
            self.weights.append(weights)
        size = 16 * self.by_batch + (0 if weights is None else 16 + weights.size)
        if len(self.cost) * size > _MOST_NUMBERS:
            raise InputError(
                f"The history has grown too large, at {len(self.cost):,} records. "
                "Keep it by epoch or without the weights, or lower max_iter."
            )

    def truncate(self, records: int) -> None:
        for column in self._columns():
            del column[records:]
        del self.weights[records + 1 :]

    def frame(self) -> Any:
        """A Polars frame of the records, without the weights."""
        names = ("epoch", "step", "rate", "cost", "validation_loss")
        return pl.DataFrame(dict(zip(names, self._columns(), strict=True))).fill_nan(None)

    def _columns(self) -> tuple[list[Any], ...]:
        return self.epoch, self.step, self.rate, self.cost, self.validation_loss
