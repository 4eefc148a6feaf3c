"""What the jobs find, before anything is said about it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from keenfit.prepare.samples import Samples

if TYPE_CHECKING:  # it loads scikit-learn, which not every command needs
    from keenfit.models.table_model import TableModel


@dataclass(frozen=True)
class Finding:
    """Something that the user should know. Its `code` is stable, and its wording is not."""

    code: str
    message: str
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A candidate's place in a ranking. `cv` is empty if it was not cross-validated."""

    model: str
    settings: dict[str, Any]
    cv: dict[str, float] = field(default_factory=dict)
    seconds: float | None = None
    error: str | None = None


@dataclass(frozen=True)
class Ranking:
    """The winner and then the others, best first, as `folds` folds of `rows` rows scored them.

    `rivals` scored at least as well as the winner, but by too little to be worth their complexity.
    """

    entries: list[Entry]
    folds: int = 0
    rows: int = 0
    rivals: list[str] = field(default_factory=list)

    @property
    def winner(self) -> str:
        return self.entries[0].model


@dataclass(frozen=True, eq=False)
class Scored:
    """A model's predictions for rows with known targets, and their scores by name."""

    samples: Samples
    predicted: np.ndarray
    scores: dict[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """All that `fit` did.

    `model` was fitted on `samples`. `tested_model` earned the test score: it is `model` too,
    unless the test rows were held out of `samples`.
    """

    task: str
    samples: Samples
    rows_read: int
    rows_trained: int
    ranking: Ranking
    model: "TableModel"
    tested_model: "TableModel"
    tested: Scored | None
    findings: list[Finding]
    seed: int
    seconds: float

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
        }
        tuned = {
            key: vars(estimator)[f"{key}_"]
            for key in ("alpha", "C")
            if f"{key}_" in vars(estimator)
        }
        return self.ranking.entries[0].settings | chosen | tuned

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
