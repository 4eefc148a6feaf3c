"""The learning rate of each step."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Schedule:
    """`rate` times a decay by step. The training loop lowers `rate` itself if it is `adaptive`.

    >>> Schedule(1.0, "linear", span=4).rates(0, 4)
    array([1.  , 0.75, 0.5 , 0.25])
    """

    rate: float
    decay: str = "constant"
    span: float = 1.0  # in steps
    power: float = 0.5
    adaptive: bool = False
    head_start: float = 0.0  # steps that count as taken, besides those that were

    def rates(self, taken: int, count: int) -> np.ndarray:
        """The rates of the `count` steps that follow the first `taken`."""
        if self.decay == "constant" or (self.decay == "closing" and taken + count <= self.span / 2):
            return np.full(count, self.rate)
        time = (np.arange(taken, taken + count) + self.head_start) * (1 / self.span)
        if self.decay == "linear":
            return self.rate * (1 - time)
        if self.decay == "closing":  # constant for half of the span, and then linear
            return self.rate * np.minimum(1, 2 - 2 * time)
        return self.rate / (1 + time) ** self.power
