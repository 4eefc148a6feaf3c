"""When training stops, and when its rate should fall."""

from collections import deque
from math import inf


class Watch:
    """Follows a cost or a validation loss from epoch to epoch.

    A change counts if it is more than `tol` times the value. So that a few gross outliers cannot
    hide all progress, and a perfect fit still ends, that value is held between `tol * typical` and
    `typical`, the cost of a model that has learned nothing.
    """

    def __init__(self, tol: float, patience: int, typical: float) -> None:
        self.tol, self.patience, self.typical = tol, patience, typical
        self.best = inf
        self.stalls = 0  # epochs since the last improvement that counts
        self._streak = 0
        self._sums = [0.0]  # running totals since the rate changed
        self._latest: deque[float] = deque(maxlen=patience + 1)

    def see(self, value: float) -> None:
        self.stalls = 0 if value < self.best - self._margin(value) else self.stalls + 1
        self._streak = 0 if self.stalls else self._streak + 1
        self._sums.append(self._sums[-1] + value)
        self.best = min(self.best, value)
        self._latest.append(value)

    def start_again(self) -> None:
        """Judge the trend by what comes next: the rate has changed."""
        self._sums = [0.0]

    @property
    def falling(self) -> bool:
        """Has each of the last `patience` epochs, at this rate, been the best so far?"""
        return min(self._streak, len(self._sums) - 1) >= self.patience

    def levelled(self, least_span: int) -> bool:
        """Is the last third of the time at this rate no better than the third before?

        Means over a span that grows can see slow progress through noise, as single epochs cannot.
        """
        sums, span = self._sums, (len(self._sums) - 1) // 3
        if span < least_span:
            return False
        last, before = sums[-1] - sums[-1 - span], sums[-1 - span] - sums[-1 - 2 * span]
        return last / span >= before / span - self._margin(last / span)

    @property
    def stalled(self) -> bool:
        return self.stalls >= self.patience

    @property
    def flat(self) -> bool:
        """Has nothing changed, up or down, for `patience` epochs?"""
        latest = self._latest
        if len(latest) <= self.patience or latest[0] - latest[-1] > self.tol * self.typical:
            return False  # no margin is that wide
        low = min(latest)
        return max(latest) - low <= self._margin(low)

    def _margin(self, value: float) -> float:
        return self.tol * min(max(value, self.tol * self.typical), self.typical)
