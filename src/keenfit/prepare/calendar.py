"""A date's place in the year, the week and the day, from its days since 1970."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

_PERIODS = {"year": 365.2425, "week": 7.0, "day": 1.0}  # in days


class Calendar(NamedTuple):
    """Which months, weekdays and hours some dates fall in, and whether all begin a month."""

    places: dict[str, np.ndarray]
    is_monthly: bool

    @classmethod
    def of(cls, days: np.ndarray) -> Self:
        days = days[~np.isnan(days)]
        moments = (days * 86_400).astype(np.int64).astype("datetime64[s]")
        months = moments.astype("datetime64[M]")
        places = {
            "year": months.astype(np.int64) % 12,
            "week": _weekdays(days),
            "day": (days % 1 * 24).astype(np.int64),
        }
        seen = {name: np.bincount(each, minlength=25) > 0 for name, each in places.items()}
        return cls(seen, bool((moments == months).all()))

    def merge(self, later: Calendar) -> Self:
        places = {name: seen | later.places[name] for name, seen in self.places.items()}
        return type(self)(places, self.is_monthly and later.is_monthly)

    def useful_features(self, span: float) -> list[str]:
        """The cycles that fit in `span` days, and that the dates stand at several places of."""
        cycles = [
            name
            for name, period in _PERIODS.items()
            if span >= 0.9 * period and self.places[name].sum() > 2
            if not (self.is_monthly and name == "week")
        ]
        has_weekends = "week" in cycles and self.places["week"][5:].any()
        waves = [f"{wave}_{name}" for name in cycles for wave in ("sin", "cos")]
        return waves + ["weekend"] * bool(has_weekends)


def date_features(days: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """A column for each name.

    >>> date_features(np.array([2.5, 4.0]), ["cos_day", "weekend"]).tolist()  # Saturday noon
    [[-1.0, 1.0], [1.0, 0.0]]
    """
    features = np.empty((len(days), len(names)))
    for j, name in enumerate(names):
        if name == "weekend":
            features[:, j] = _weekdays(days) >= 5
        else:
            wave, cycle = name.split("_")
            turns = days / _PERIODS[cycle] % 1
            features[:, j] = (np.sin if wave == "sin" else np.cos)(2 * np.pi * turns)
    return features


def _weekdays(days: np.ndarray) -> np.ndarray:
    return (np.floor(days).astype(np.int64) + 3) % 7  # Monday is 0, and 1970 began on a Thursday
