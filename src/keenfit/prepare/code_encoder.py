"""From coded columns to a model's inputs. All that is learned from rows is learned here."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from keenfit.compute.rows.blocks import Block
from keenfit.compute.threads import run_all, spans
from keenfit.prepare.calendar import date_features
from keenfit.prepare.column import Column
from keenfit.prepare.levels import Levels
from keenfit.prepare.standardizer import Standardizer
from keenfit.prepare.statistics import Statistics

_MEDIAN_ROWS = 2_000  # enough for a column with no gap, whose fill only new rows will need
_AT_ONCE, _FEWEST_AT_ONCE = 2**19, 1024  # cells of features, and rows, that one task writes


class CodeEncoder(BaseEstimator):
    """What `TableEncoder` does to a matrix from `code_table`, with a column for each of `columns`.

    The features are the numbers and dates, the dates' places in the calendar, the flags of
    missing values, and the categories' levels, in that order.

    >>> columns = (Column("age"), Column("sex", "category", levels=("f", "m")))
    >>> encoder = CodeEncoder(columns, scale=False)
    >>> encoder.fit_transform(np.array([[20, 0], [np.nan, 0], [40, 1]])).tolist()
    [[20.0, 0.0, 0.0], [30.0, 1.0, 0.0], [40.0, 0.0, 1.0]]
    >>> encoder.feature_names()
    ['age', 'age=<missing>', 'sex=m']
    """

    def __init__(
        self,
        columns: tuple[Column, ...] = (),
        scale: bool = True,
        drop_commonest: bool = False,
        min_frequency: int | None = None,
        max_categories: int = 100,
    ) -> None:
        self.columns = columns
        self.scale = scale
        self.drop_commonest = drop_commonest
        self.min_frequency = min_frequency
        self.max_categories = max_categories

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        return self.learn(Statistics.of(X, self.columns, self.scale), X)

    def learn(self, statistics: Statistics, X: np.ndarray) -> Self:
        """Fit to the rows of these `statistics`. X has them, or a sample, for their medians."""
        rows, counts = statistics.rows, statistics.counts
        self.numeric_ = np.array([j for j in range(X.shape[1]) if j not in counts], np.intp)
        numbers, spread = self._numbers(X), statistics.spread.take(self.numeric_)
        self.low_, self.high_ = spread.low, spread.high
        self.gaps_ = np.flatnonzero(spread.filled < rows)
        self.fill_ = _medians(numbers[:: len(X) // _MEDIAN_ROWS + 1])
        if len(X) >= _MEDIAN_ROWS:
            self.fill_[self.gaps_] = _medians(numbers[:, self.gaps_])
        # A sample may lack all the values of a column that has few.
        self.fill_ = np.nan_to_num(np.where(np.isnan(self.fill_), self.low_, self.fill_))
        self.calendar_ = {
            i: statistics.calendars[j].useful_features(self.high_[i] - self.low_[i])
            for i, j in enumerate(self.numeric_.tolist())
            if j in statistics.calendars
        }
        self.scaler_ = None
        if self.scale:
            self.scaler_ = Standardizer().learn(spread.filled_with(self.fill_, rows))
        fewest = self.min_frequency or min(5, 1 + rows // 100)
        are_constant = not len(self.numeric_) and all(len(c.values) == 1 for c in counts.values())
        self.levels_ = {
            j: Levels.learn(seen, fewest, self.max_categories, self.drop_commonest, are_constant)
            for j, seen in counts.items()
        }
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The features. They are X itself if there is nothing to change."""
        if not (self.calendar_ or self.levels_ or len(self.gaps_)):
            return self._scaled(self._filled(self._numbers(X)))
        width = len(self.numeric_) + sum(map(len, self.calendar_.values())) + len(self.gaps_)
        features = np.zeros((len(X), width + sum(each.width for each in self.levels_.values())))
        pieces = spans(len(X), max(_FEWEST_AT_ONCE, _AT_ONCE // max(1, features.shape[1])))
        run_all(lambda rows: self._write(X[rows], features[rows]), pieces)
        return features

    def _write(self, X: np.ndarray, features: np.ndarray) -> None:
        filled = self._filled(numbers := self._numbers(X))
        dates = [date_features(filled[:, j], names) for j, names in self.calendar_.items()]
        blocks = [self._scaled(filled), *dates, np.isnan(numbers[:, self.gaps_])]
        start = sum(block.shape[1] for block in blocks)
        np.concatenate(blocks, axis=1, out=features[:, :start])
        for j, levels in self.levels_.items():
            levels.mark(X[:, j], features, start)
            start += levels.width

    def _scaled(self, numbers: np.ndarray) -> np.ndarray:
        return numbers if self.scaler_ is None else self.scaler_.transform(numbers)

    def fit_transform(self, X: np.ndarray, y: Any = None) -> np.ndarray:
        return self.fit(X).transform(X)

    def feature_names(self, names: Sequence[str] | None = None) -> list[str]:
        """From the columns' own names, or from those given."""
        names = [column.name for column in self.columns] if names is None else names
        return [f"{before}{names[j]}{after}" for before, j, after in self._features()]

    def feature_sources(self) -> np.ndarray:
        """For each feature, the index of the column that it was made from."""
        return np.array([j for _, j, _ in self._features()], int)

    def in_own_units(self, coef: np.ndarray, intercept: Any) -> tuple[np.ndarray, Any]:
        """A linear function of the features, restated for the numbers before they were scaled."""
        if self.scaler_ is None:
            return coef, intercept
        coef, count = np.array(coef, float), len(self.numeric_)
        coef[..., :count] /= self.scaler_.scale_
        return coef, intercept - coef[..., :count] @ self.scaler_.mean_

    def surprises(self, X: np.ndarray) -> dict[str, np.ndarray]:
        """Masks of X's cells: `unseen` labels, numbers `outside` the range, and `missing` ones."""
        missing = np.isnan(X)
        unseen, outside = np.zeros_like(missing), np.zeros_like(missing)
        for j, levels in self.levels_.items():
            unseen[:, j] = ~missing[:, j] & ~np.isin(X[:, j], levels.codes)
        numbers = self._numbers(X)
        outside[:, self.numeric_] = (numbers < self.low_) | (numbers > self.high_)
        return {"unseen": unseen, "outside": outside, "missing": missing}

    def extremes(self, rows: Block) -> np.ndarray:
        """The least and greatest of each number, in training or in these rows."""
        numbers = np.vstack([self._numbers(rows.X), self.low_, self.high_])
        return np.stack([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])

    def widened(self, extremes: Iterable[np.ndarray]) -> Self:
        """A copy that gives the same features, and is not surprised by these `extremes`."""
        twin, numbers = copy(self), np.vstack(list(extremes))
        twin.low_, twin.high_ = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        return twin

    def _numbers(self, X: np.ndarray) -> np.ndarray:
        return X if len(self.numeric_) == X.shape[1] else X.take(self.numeric_, axis=1)

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        has_gaps = np.isnan(numbers.min(initial=0))
        return np.where(np.isnan(numbers), self.fill_, numbers) if has_gaps else numbers

    def _features(self) -> Iterator[tuple[str, int, str]]:
        """Each feature's column, between the words that go before and after that column's name."""
        numeric = self.numeric_.tolist()
        for i, j in enumerate(numeric):
            yield ("days(", j, ")") if i in self.calendar_ else ("", j, "")
        for i, names in self.calendar_.items():
            yield from ((f"{name}(", numeric[i], ")") for name in names)
        yield from (("", numeric[i], "=<missing>") for i in self.gaps_)
        for j, levels in self.levels_.items():
            yield from (("", j, f"={label}") for label in levels.labels(self.columns[j]))


def _medians(numbers: np.ndarray) -> np.ndarray:
    """Of the values that each column has, or else NaN. A sort is quicker than `np.nanmedian`."""
    ordered = np.array(numbers.T, np.float64, order="C")
    ordered.sort()  # which puts NaN last
    counts, each = np.count_nonzero(~np.isnan(ordered), axis=1), np.arange(len(ordered))
    return ordered[each, (counts - 1) // 2] / 2 + ordered[each, counts // 2] / 2
