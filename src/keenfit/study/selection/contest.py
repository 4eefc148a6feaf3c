"""The folds that every model meets, each encoded once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from keenfit.compute.threads import checkpoint, ordered_map, serial_blas
from keenfit.evaluate.splitting.folds import Fold
from keenfit.models.base import is_trial
from keenfit.prepare.samples import Samples
from keenfit.study.selection.judge import Judge

_TINY, _LARGE = 10_000, 3_000_000  # cells
_FEWEST_SEEN = 500  # training rows of each fold on which the training score is taken


class OutOfTime(Exception):
    """The time budget is spent."""


class Round(NamedTuple):
    """One fold, encoded. `asked` has its `held` held-out rows, and then some training rows."""

    X: np.ndarray
    y: np.ndarray
    asked: np.ndarray
    held: int


class Answers(NamedTuple):
    """What a model said of the rows that it had not seen, and of some that it had."""

    held: np.ndarray
    seen: np.ndarray


@dataclass(frozen=True, eq=False)
class Contest:
    """`folds` of `samples`, which are these `rows` of the data and belong to these `groups`."""

    samples: Samples
    rows: np.ndarray
    folds: list[Fold]
    judge: Judge
    groups: np.ndarray | None = None
    deadline: float = np.inf
    saves_memory: bool = False  # a fold is then encoded anew for each model
    _encoded: dict[str, list[Round]] = field(default_factory=dict, init=False)

    @cached_property
    def held(self) -> np.ndarray:
        """The places in `samples` that `Answers.held` is about."""
        return np.concatenate([held for _, held in self.folds])

    @cached_property
    def seen(self) -> list[np.ndarray]:
        """For each fold, the training rows that are asked about.

        Where it can, it takes the next fold's, so that both scores come from the same rows.
        """
        chosen = []
        for train, held in self.folds:
            count = min(len(train), max(len(held), _FEWEST_SEEN))
            if len(self.held) < len(self.samples):
                chosen.append(train[np.linspace(0, len(train) - 1, count).astype(int)])
            else:
                chosen.append(np.roll(train, -np.count_nonzero(train < held[0]))[:count])
        return chosen

    @cached_property
    def truth(self) -> Answers:
        truth = self.judge.truth(self.samples.y)
        return Answers(truth[self.held], truth[np.concatenate(self.seen)])

    @property
    def held_groups(self) -> np.ndarray | None:
        return None if self.groups is None else self.groups[self.held]

    def by_fold(self, values: np.ndarray, seen: bool = False) -> list[np.ndarray]:
        """A side of some `Answers`, or values that go with it, cut into the folds."""
        sizes = list(map(len, self.seen if seen else (held for _, held in self.folds)))
        return np.split(values, np.cumsum(sizes)[:-1])

    def run(
        self, encoder: Any, answer: Callable[[Round], Iterator[np.ndarray]], timed: bool = True
    ) -> list[Answers]:
        """Pool over the folds each answer that `answer` gives about a round's `asked` rows."""

        rounds = None if self.saves_memory else self._rounds(encoder)

        def play(fold: int) -> list[Answers]:
            self._check_time(timed)
            found, each = [], rounds[fold] if rounds else self._round(encoder, fold)
            with is_trial.set(True):
                for answers in answer(each):
                    found.append(Answers(answers[: each.held], answers[each.held :]))
                    checkpoint()
            return found

        with serial_blas():
            played = list(ordered_map(play, range(len(self.folds)), self._threads))
        return [
            Answers(*map(np.concatenate, zip(*folds, strict=True)))
            for folds in zip(*played, strict=True)
        ]

    @property
    def is_large(self) -> bool:
        return self.samples.X.size > _LARGE

    @property
    def _threads(self) -> int | None:
        """Large folds take turns: a model then has the cores itself, and needs its memory once.

        So do tiny ones, which run mostly in Python and would only fight for its lock.
        """
        return 1 if self.is_large or self.samples.X.size < _TINY else None

    def _check_time(self, timed: bool) -> None:
        if timed and perf_counter() > self.deadline:
            raise OutOfTime

    def _round(self, encoder: Any, fold: int) -> Round:
        train, held = self.folds[fold]
        X, asked = self.samples.X[train], self.samples.X[np.r_[held, self.seen[fold]]]
        if encoder is not None:
            fitted = clone(encoder).fit(X)
            X, asked = fitted.transform(X), fitted.transform(asked)
        return Round(X, self.samples.y[train], asked, len(held))

    def _rounds(self, encoder: Any) -> list[Round]:
        key = repr(encoder and {k: v for k, v in vars(encoder).items() if k != "columns"})
        if key not in self._encoded:
            encode, folds = partial(self._round, encoder), range(len(self.folds))
            self._encoded[key] = list(ordered_map(encode, folds, self._threads))
        return self._encoded[key]
