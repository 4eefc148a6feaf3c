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
        steps = np.arange(taken, taken + count, dtype=np.float64)
        if self.decay == "invscaling":
            steps += self.span + self.head_start
            return (
                self.rate
                * self.span**self.power
                / (steps if self.power == 1 else steps**self.power)
            )
        # "closing" is constant for half of the span, and then linear.
        rates = np.subtract(self.span - self.head_start, steps, out=steps)
        rates *= self.rate / self.span * (1 if self.decay == "linear" else 2)
        return rates if self.decay == "linear" else np.minimum(rates, self.rate, out=rates)
