"""`partial_fit` for every model that is solved from moments."""

from typing import Any, Self

from keenfit.compute.exact.moments import Moments
from keenfit.compute.parameters import check_forgetting
from keenfit.errors import InputError
from keenfit.evaluate.inputs import require_weight
from keenfit.models.base import undone_on_error
from keenfit.models.linear.least_squares.rows import Rows

_LEAST_WEIGHT = 1e-230  # in all: below it, the low digits of the products could underflow


class Updatable:
    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """Become the fit to all the rows seen so far, those of `fit` included.

        `forgetting` first multiplies the weights of the earlier rows. What cross-validation
        chooses is chosen by the first call, or by `fit`, and then kept.
        """
        forgetting = check_forgetting(forgetting)
        with undone_on_error(self):
            if not hasattr(self, "n_features_in_"):
                self._start(X, y, sample_weight)
            elif (earlier := self._kept_moments()) is None:
                raise InputError(
                    "This fit had too many columns to keep a summary of its rows, so it cannot be "
                    "updated. Fit it again on all the rows, or use partial_fit from the start."
                )
            else:
                self._update(earlier.faded(forgetting), X, y, sample_weight, forgetting)
        return self

    def _kept_moments(self) -> Moments | None:
        raise NotImplementedError

    def _start(self, X: Any, y: Any, sample_weight: Any) -> None:
        """`fit`, but keep the moments however many columns there are."""
        raise NotImplementedError

    def _update(
        self, earlier: Moments, X: Any, y: Any, sample_weight: Any, forgetting: float
    ) -> None:
        raise NotImplementedError


def joined(model: Any, earlier: Moments, later: Moments, rows: Rows) -> Moments:
    """The moments of a model's earlier rows and of these."""
    if extra := len(later.scale) - len(earlier.scale):
        outputs = model.coef_.shape[0] if model.coef_.ndim == 2 else 1
        raise InputError(f"y has {outputs + extra} column(s), but {outputs} were fitted.")
    return sound(model, earlier.merge(later), rows)


def sound(model: Any, moments: Moments, rows: Rows) -> Moments:
    """These moments of the rows, unless a value or the weights have spoiled them."""
    require_enough_weight(moments)
    if not moments.is_finite:
        rows.name_not_finite(model)
        raise InputError("The sample weights are too large to sum. Divide them by the largest.")
    return moments


def require_enough_weight(moments: Moments) -> None:
    require_weight(moments.weight.real)
    if moments.weight.real < _LEAST_WEIGHT:
        raise InputError("The sample weights are too small to sum. Divide them by the largest.")
