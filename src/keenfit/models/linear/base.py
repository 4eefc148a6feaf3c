"""What all linear models share: scores from coefficients, and their equation."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import READABLE
from keenfit.compute.parameters import check_whole
from keenfit.compute.threads import brief_map, serial_blas, spans
from keenfit.models.base import Regressor, require_fitted
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.linear.equation import as_factor, chosen_names, target_names, write_sum
from keenfit.models.row_wise import row_wise
lazy from keenfit.compute.arrays import strided
lazy from keenfit.models.linear.row_products import multiply_rows

_BLOCK = 2**16  # values of X in a product: a converted or shifted copy of them stays in cache
_TASK = 16  # blocks
_WORTH_A_KERNEL = 2**21  # values of X
_FAR = 64  # a term this many times larger than the scores is worth measuring from an origin


class LinearModel:
    """A model whose scores are `X @ coef_.T + intercept_`.

    On a column such as Unix time those two parts cancel, and take digits with them. So scores are
    taken about `origin_`, which is 0 for ordinary columns; `intercept_rest_` is what rounding took
    from the intercept. Both are absent when no column needs them.
    """

    coef_: np.ndarray
    intercept_: Any

    def _set_line(
        self,
        coef: np.ndarray,
        centre: np.ndarray,
        level: Any,
        spread: Any = 1.0,
        intercept: Any = None,
    ) -> None:
        """Keep a fit whose scores are `level` at the row `centre`, and vary by about `spread`.

        `coef` is (p,) or (m, p), and the others a number or (m,) to match. Give the `intercept` if
        it is known better than rounding would work it out.
        """
        parts = coef * centre
        self.coef_ = coef
        self.intercept_ = level - parts.sum(axis=-1) if intercept is None else intercept
        sizes = np.reshape(_FAR * (np.abs(level) + spread), (-1, 1))
        far = (np.abs(parts) > sizes).any(axis=0)
        if far.any():
            self.origin_ = np.where(far, centre, 0.0)
            self.intercept_rest_ = level - (parts * ~far).sum(axis=-1) - self._rounded_level()
        else:
            for name in ("origin_", "intercept_rest_"):
                vars(self).pop(name, None)

    def _rounded_level(self) -> Any:
        return self.intercept_ + (self.coef_ * self.origin_).sum(axis=-1)

    def _scores(self, X: Any) -> np.ndarray:
        """Check X, and give its scores in float64: (n,) or (n, m), as `coef_` is shaped."""
        X = as_matrix(self, X, sparse=True, finite=False)
        with np.errstate(invalid="ignore"):
            scores = self._scores_of(X)
        if not (np.isfinite(scores).all() and np.all(self.coef_)):  # else a NaN would have shown
            require_finite(self, X)
        return scores

    def _scores_of(self, X: Any) -> np.ndarray:
        """The scores of a matrix that has been checked."""
        origin, level = getattr(self, "origin_", None), self.intercept_
        if origin is not None:
            level = self._rounded_level() + self.intercept_rest_
        coef = np.asarray(self.coef_, np.float64)
        return shifted_product(X, origin, coef, level, getattr(self, "n_jobs", None))

    def _reach(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Each column's and each score's greatest size in the training rows, as far as is known."""
        if not hasattr(self, "origin_"):
            return None
        return np.abs(self.origin_), np.abs(np.atleast_1d(self._rounded_level()))

    def _score_names(self, target: Sequence[str] | str | None, count: int) -> list[str]:
        return target_names(self, target, count)

    def equation(
        self,
        names: Sequence[str] | None = None,
        target: Sequence[str] | str | None = None,
        digits: int = 6,
    ) -> str:
        """The fit in the columns' names, a line for each output.

        Where large terms cancel it has more than `digits` digits, so that it still predicts well.
        """
        require_fitted(self)
        digits = check_whole("digits", digits, 1)
        terms = ["", *map(as_factor, chosen_names(self, names))]
        coef = np.atleast_2d(self.coef_)
        rows = np.column_stack([np.broadcast_to(self.intercept_, len(coef)), coef])
        columns, results = self._reach() or (None, np.zeros(len(rows)))
        reach = None if columns is None else np.append(1.0, columns)
        lines = zip(self._score_names(target, len(rows)), rows, results, strict=True)
        return "\n".join(
            f"{name} = {write_sum(row, terms, digits, reach, result)}"
            for name, row, result in lines
        )


class LinearRegressor(LinearModel, Regressor):
    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)

    def predict_together(self, models: Sequence[Self], X: Any) -> list[np.ndarray] | None:
        """What each of these fitted copies predicts, from one product with all their lines."""
        if any(hasattr(model, "origin_") for model in models):
            return None
        shape, stack = self.coef_.shape[:-1], copy(self)
        stack.coef_ = np.vstack([model.coef_ for model in models])
        stack.intercept_ = np.ravel([np.broadcast_to(model.intercept_, shape) for model in models])
        return list(stack._scores(X).reshape(-1, len(models), *shape).swapaxes(0, 1).copy())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def shifted_product(
    X: Any, origin: np.ndarray | None, coef: np.ndarray, level: Any, n_jobs: int | None = None
) -> np.ndarray:
    """`(X - origin) @ coef.T + level` in float64, the same on any threads. X is not copied."""
    if issparse(X):
        if origin is None:
            return X @ coef.T + level
        far = np.flatnonzero(origin)
        near = X @ (coef * (origin == 0)).T
        dense = X[:, far].toarray()
        return near + shifted_product(dense, origin[far], coef[..., far], level, n_jobs)
    if len(X) * coef.size <= 8192:  # too small for BLAS to use threads
        return (X if origin is None else X - origin) @ coef.T + level
    product = np.empty((len(X), *coef.shape[:-1]))
    if coef.size == X.shape[1] and X.size >= _WORTH_A_KERNEL and X.itemsize in X.strides:
        _multiply_by_kernel(X, origin, coef, product.reshape(-1), n_jobs)
        product += level
        return product
    step = max(_BLOCK // X.shape[1], 16)
    direct = origin is None and X.dtype == np.float64 and coef.ndim == 1
    columns = np.ascontiguousarray(coef.T)  # BLAS multiplies a small block by these unpacked

    def multiply(task: slice) -> None:
        rows, result = X[task], product[task]
        with np.errstate(invalid="ignore"):
            for span in spans(len(rows), len(rows) if direct else step):
                block = rows[span] if origin is None else rows[span] - origin
                np.matmul(block.astype(np.float64, copy=False), columns, out=result[span])
            result += level

    with serial_blas():
        brief_map(multiply, spans(len(X), _TASK * step), n_jobs)
    return product


def _multiply_by_kernel(
    X: np.ndarray, origin: np.ndarray | None, coef: np.ndarray, out: np.ndarray, n_jobs: int | None
) -> None:
    centre = np.zeros(coef.size) if origin is None else np.array(origin, np.float64)
    slopes = np.array(coef, np.float64).ravel()
    step = max(_TASK * _BLOCK // X.shape[1], 16)
    if X.dtype not in READABLE:  # a converted copy must stay in cache
        step = max(step // 4, 16)

    def multiply(rows: slice) -> None:
        multiply_rows(strided(X[rows]), centre, slopes, out[rows])

    brief_map(multiply, spans(len(X), step), n_jobs)
