"""What the jobs find, before anything is said about it."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

import numpy as np

from keenfit.prepare.samples import Samples
lazy from keenfit.evaluate.validation.curves import LearningCurve, ValidationCurve
lazy from keenfit.models.table_model import TableModel

CANDIDATE: Final = "candidate"
REFERENCE: Final = "reference"
BASELINE: Final = "baseline"


@dataclass(frozen=True)
class Finding:
    """Something that the user should know. Its `code` is stable, and its wording is not.

    `remedy` is the options that its message suggests, and `evidence` the figures that it quotes.
    """

    code: str
    message: str
    columns: tuple[str, ...] = ()
    remedy: str | None = None
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """A row of a ranking, with the user's `settings` and those that were `tuned`.

    `cv` is empty if it was not cross-validated. `tied` says that chance could explain how far it
    is from the winner. Only a `role` of candidate can win.
    """

    model: str
    settings: dict[str, Any]
    tuned: dict[str, Any] = field(default_factory=dict)
    role: str = CANDIDATE
    cv: dict[str, float] = field(default_factory=dict)
    train: dict[str, float] = field(default_factory=dict)
    tied: bool = False
    seconds: float | None = None
    error: str | None = None


@dataclass(frozen=True)
class Ranking:
    """The winner and then the others, best first by `metric`, on `folds` folds of `rows` rows.

    `rivals` scored at least as well as the winner, but by too little to be worth their complexity.
    `learned` is False if no model beat the baseline by more than chance.
    """

    entries: list[Entry]
    metric: str
    folds: int = 0
    rows: int = 0
    rivals: list[str] = field(default_factory=list)
    learned: bool = True

    @property
    def winner(self) -> str:
        return self.entries[0].model


@dataclass(frozen=True, eq=False)
class Scored:
    """A model's predictions for rows with known targets, and their scores by name."""

    samples: Samples
    predicted: np.ndarray
    scores: dict[str, float]
    chances: np.ndarray | None = None
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # of 95%
    binned: tuple[str, ...] = ()  # the scores that are not exact


class Forward(NamedTuple):
    """The latest rows by `column`, as scored from earlier rows alone and from shuffled ones."""

    column: str
    scores: dict[str, float]
    shuffled: dict[str, float]
    is_worse: bool


class Miss(NamedTuple):
    """A row that was predicted badly. Its number counts from 1."""

    row: int
    id: str | None
    true: Any
    predicted: Any
    codes: list[float]


class Insights(NamedTuple):
    """What explains a winner. `importances` go from the greatest down."""

    importances: dict[str, float]
    worst: list[Miss]
    tuning: ValidationCurve | None
    learning: LearningCurve | None
    forward: Forward | None


class Streaming(NamedTuple):
    """How rows that did not fit in `memory` were gone over. Sizes are in bytes.

    `sample` rows were in memory, and `limits` says what was sampled, binned or skipped.
    """

    memory: int
    parts: int
    file_passes: int
    spill_passes: int
    spill: int
    sample: int
    limits: list[str]


class Recipe(NamedTuple):
    """How to repeat a study, and the columns by which its rows were parted."""

    call: str
    sha256: str | None
    group: str | None
    time: str | None


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """All that `fit` did.

    `model` was fitted on `samples`. `tested_model` earned the test score: it is `model` too,
    unless the test rows were held out of `samples`. With `streaming`, they and those of `tested`
    are a sample.
    """

    task: str
    samples: Samples
    rows_read: int
    rows_trained: int
    rows_fitted: int
    ranking: Ranking
    model: TableModel
    tested_model: TableModel
    tested: Scored | None
    findings: list[Finding]
    insights: Insights
    recipe: Recipe
    seed: int
    seconds: float
    streaming: Streaming | None = None

    @property
    def winner(self) -> str:
        return self.ranking.winner

    @property
    def test(self) -> dict[str, float]:
        """The test scores by name. It is empty if there was no test."""
        return self.tested.scores if self.tested else {}

    @property
    def refitted(self) -> bool:
        return self.model is not self.tested_model

    @property
    def settings(self) -> dict[str, Any]:
        """The winner's settings that the user gave, and what it chose for those left to it."""
        estimator = self.model.estimator_
        chosen = {
            name: getattr(estimator, f"{name}_")
            for name, value in estimator.get_params().items()
            if isinstance(value, str) and value == "auto" and hasattr(estimator, f"{name}_")
            if name != "solver"  # which changes no answer
        }
        entry = self.ranking.entries[0]
        return entry.settings | entry.tuned | chosen

    def equation(self, digits: int = 6) -> str | None:
        """The model as a formula in the user's columns and units, if it is one."""
        return self.model.equation(digits)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """All that `evaluate` did."""

    task: str
    target: str | None
    scored: Scored
    findings: list[Finding]
