"""Synthetic rows, in the forms in which users bring them."""

from typing import Any

import numpy as np


def table(rows: int, columns: int, form: str = "float64", classes: int = 0) -> tuple[Any, Any]:
    """Correlated columns, and a noisy linear target: a number, or one of `classes` classes.

    `form` is a dtype, `fortran`, `pandas`, `polars`, `sparse` (1% filled) or `words` (for labels).
    """
    rng = np.random.default_rng([rows, columns])
    if form == "sparse":
        from scipy.sparse import random_array

        X = random_array((rows, columns), density=0.01, format="csr", rng=rng)
    else:
        X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    scores = X @ rng.normal(size=(columns, max(1, classes)))
    scores = scores / scores.std() + 0.3 * rng.normal(size=scores.shape)
    y = scores.argmax(axis=1) if classes else scores[:, 0]
    if form == "words":
        return X, np.array([f"class {number}" for number in range(classes)], object)[y]
    return in_form(X, form), y


def in_form(X: Any, form: str) -> Any:
    names = [f"x{j}" for j in range(X.shape[1])]
    if form == "pandas":
        import pandas as pd

        return pd.DataFrame(X, columns=names)
    if form == "polars":
        import polars as pl

        return pl.DataFrame(X, names, orient="row")
    if form == "fortran":
        return np.asfortranarray(X)
    if form == "sparse":
        return X
    return (X if np.dtype(form).kind == "f" else np.clip(12 * X + 64, 0, 127)).astype(form)
