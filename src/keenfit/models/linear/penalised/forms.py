"""Which form suits the data."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from keenfit.compute.exact.moments import Moments
from keenfit.compute.rows.blocks import ArrayBlocks
from keenfit.models.linear.base import shifted_product
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.least_squares.passes import moments_of
from keenfit.models.linear.least_squares.quick_moments import is_rounded, quick_moments
from keenfit.models.linear.least_squares.rows import ArrayRows, PartRows, Rows
from keenfit.models.linear.least_squares.updates import require_enough_weight
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.tall import Tall
from keenfit.models.linear.penalised.wide import NotFinite, Wide

Problem = Tall | Wide

_FEW_COLUMNS = 1000
_COSTLY_COLUMNS, _COSTLY_PRODUCTS = 512, 2**31


def is_tall(rows: Rows, all_columns: bool) -> bool:
    """Whether to fit from moments. A solver that can skip columns gains less from them."""
    if isinstance(rows, PartRows):
        return True
    n, p = rows.whole.X.shape
    worth = not issparse(rows.whole.X) and p <= MOST_COLUMNS and (all_columns or n >= 50 * p)
    return n > p + 1 and (p <= _FEW_COLUMNS or worth)


def has_costly_gram(rows: ArrayRows) -> bool:
    """Whether the moments cost far more than a few passes over X as it stands, for one output."""
    if issparse(rows.whole.X) or not is_tall(rows, all_columns=False):
        return False
    X, Y, _ = rows.whole
    large = X.shape[1] > _COSTLY_COLUMNS and X.size * X.shape[1] > _COSTLY_PRODUCTS
    return large and X.dtype == np.float64 and Y.shape[1] == 1


def arranged(rows: ArrayRows, tall: bool) -> ArrayRows:
    X: Any = rows.whole.X
    if issparse(X):
        X = (
            csr_array(X)
            if tall
            else (csr_array if X.format == "csr" else csc_array)(X, dtype=float)
        )
    elif not tall:
        X = X.astype(np.float64, copy=False)
    return replace(rows, whole=rows.whole._replace(X=X))


def tall_problem(moments: Moments, rows: ArrayBlocks | PartRows, setting: Setting) -> Tall:
    """Parts are summed exactly from the first: that costs less than to read them again."""
    if not moments.is_finite:
        raise NotFinite
    require_enough_weight(moments)
    again = rows if isinstance(rows, ArrayBlocks) and is_rounded(rows) else None
    return Tall(moments, rows.n_columns, setting, again)


def make_problem(rows: Rows, setting: Setting, tall: bool) -> Problem:
    if isinstance(rows, PartRows):
        return tall_problem(moments_of(rows), rows, setting)
    rows = arranged(rows, tall)
    return tall_problem(quick_moments(rows), rows, setting) if tall else Wide(rows.whole, setting)


def predictions(scaling: Scaling, X: Any, coefs: np.ndarray) -> np.ndarray:
    """For coefficients (levels, outputs, features), shape (rows, levels, outputs)."""
    coef, centre, level = scaling.line(coefs)
    far = np.abs(centre) > 4 * scaling.x_lengths
    level, origin = level - coef @ (centre * ~far), centre * far if far.any() else None
    flat = shifted_product(X, origin, coef.reshape(-1, len(far)), level.ravel(), 1)
    return flat.reshape(-1, *level.shape)
