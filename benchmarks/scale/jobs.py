"""What runs beside `keenfit fit`, each in a process of its own: `python jobs.py NAME ARGUMENTS`.

Each prints its result as JSON. A model is its intercept and coefficients, in the file's units.
"""

import json
import sys
from pathlib import Path

import numpy as np

COLUMNS, CHUNK_ROWS = 20, 100_000


def make(path: str, size: str) -> None:
    """Synthetic rows of correlated inputs and a noisy linear target, to six decimals."""
    import polars as pl

    rng = np.random.default_rng(0)
    mixing, weights = np.eye(COLUMNS) + rng.normal(0, 0.2, (COLUMNS, COLUMNS)), rng.random(COLUMNS)
    names, draft = [*(f"x{j}" for j in range(COLUMNS)), "y"], Path(f"{path}.part")
    with draft.open("wb") as file:
        while file.tell() < float(size):
            X = rng.normal(size=(CHUNK_ROWS, COLUMNS)) @ mixing + np.arange(COLUMNS)
            rows = np.column_stack([X, X @ weights + rng.normal(size=CHUNK_ROWS)])
            file.write(
                pl.DataFrame(rows, names)
                .write_csv(include_header=not file.tell(), float_precision=6)
                .encode()
            )
    draft.replace(path)


def read(path: str) -> int:
    """Parse every cell on all cores, and keep nothing."""
    import polars as pl

    return pl.scan_csv(path).select(pl.all().sum()).collect(engine="streaming").width


def partial_fit(path: str) -> list[float]:
    """One pass of scikit-learn's out-of-core recipe, which tunes and tests nothing."""
    import pandas as pd
    from sklearn.linear_model import SGDRegressor
    from sklearn.preprocessing import StandardScaler

    scaler, model = StandardScaler(), SGDRegressor(alpha=1e-8, random_state=0)
    for chunk in pd.read_csv(path, chunksize=CHUNK_ROWS):
        rows = chunk.to_numpy()
        X, y = rows[:, :-1], rows[:, -1]
        model.partial_fit(scaler.partial_fit(X).transform(X), y)
    coef = model.coef_ / scaler.scale_
    return [model.intercept_[0] - coef @ scaler.mean_, *coef]


def coefficients(path: str) -> list[float]:
    import keenfit

    coef, intercept = keenfit.load(path).coefficients()
    return [float(intercept), *coef]


def in_memory(path: str, alpha: str) -> list[float]:
    """keenfit's `Ridge` on all the rows at once, standardised. It takes twice the file's size."""
    import polars as pl

    import keenfit

    chunks = pl.scan_csv(path).collect_batches(chunk_size=CHUNK_ROWS)
    rows = np.concatenate([chunk.to_numpy(order="c") for chunk in chunks])
    X, y = rows[:, :-1], rows[:, -1]
    mean, scale = X.mean(axis=0), np.array([column.std() for column in X.T])
    X -= mean
    X /= scale
    model = keenfit.Ridge(float(alpha)).fit(X, y)
    coef = model.coef_ / scale
    return [model.intercept_ - coef @ mean, *coef]


def judge(path: str, alpha: str, models: str) -> dict[str, object]:
    """Ridge on standardised columns, by NumPy: its optimum, and each model's objective a row."""
    import polars as pl

    products, origin = np.zeros((COLUMNS + 2, COLUMNS + 2), np.longdouble), None
    for chunk in pl.scan_csv(path).collect_batches(chunk_size=CHUNK_ROWS):
        rows = chunk.to_numpy()
        origin = rows.mean(axis=0) if origin is None else origin
        rows = np.column_stack([np.ones(len(rows)), rows - origin])
        products += rows.T @ rows
    count, offset = products[0, 0], products[0, 1:] / products[0, 0]
    scatter = (products[1:, 1:] / count - np.outer(offset, offset)).astype(float)
    mean, penalty = (
        (origin + offset).astype(float),
        float(alpha) / float(count) * scatter.diagonal()[:-1],
    )
    best = np.linalg.solve(scatter[:-1, :-1] + np.diag(penalty), scatter[:-1, -1])

    def objective(intercept: float, *coef: float) -> float:
        line = np.r_[coef, -1]
        return line @ scatter @ line + (intercept + line @ mean) ** 2 + penalty @ np.square(coef)

    optimum = [mean[-1] - best @ mean[:-1], *best]
    return {"optimum": optimum, "objectives": [objective(*each) for each in json.loads(models)]}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
