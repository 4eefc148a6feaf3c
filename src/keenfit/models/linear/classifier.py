"""What linear classifiers share: a name for each score."""

from collections.abc import Sequence
from typing import Any

from keenfit.models.linear.base import LinearModel
from keenfit.models.linear.equation import target_names
from keenfit.models.scores import ScoringClassifier


class LinearClassifier(LinearModel, ScoringClassifier):
    """`coef_` is (1, p) for two classes, the log-odds of the second; otherwise (classes, p)."""

    def _score_names(self, target: Sequence[str] | str | None, count: int) -> list[str]:
        """A lone name is that of the labels' column. A list names the scores themselves."""
        if target is not None and not isinstance(target, str):
            return target_names(self, target, count)
        kind, column = "log_odds" if count == 1 else "score", f"{target} is " if target else ""
        return [f"{kind}({column}{label})" for label in self.classes_[-count:]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
