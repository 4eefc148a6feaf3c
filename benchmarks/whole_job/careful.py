"""A careful scikit-learn pipeline: the best of tuned linear, k-NN and MLP models by 5-fold CV.

Run as `python careful.py TRAIN TEST TARGET METRIC [COLUMN TO DROP]...`. It prints JSON.
"""

import json
import sys
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NEIGHBOURS = [5, 15, 45]
NETWORK = {"early_stopping": True, "max_iter": 300, "random_state": 0}
DECAYS = [1e-4, 1e-1]


def read(file: str, dropped: tuple[str, ...], types: dict[str, Any]) -> pd.DataFrame:
    table = pd.read_csv(file, dtype=types, keep_default_na=False, na_values=["", "NA"])
    return table.drop(columns=list(dropped))


def encoder(X: pd.DataFrame) -> ColumnTransformer:
    numbers = list(X.select_dtypes("number"))
    scale = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", min_frequency=5, sparse_output=False
    )
    others = [name for name in X if name not in numbers]
    return ColumnTransformer([("numbers", scale, numbers), ("categories", one_hot, others)])


def grid(metric: str) -> list[dict[str, Any]]:
    if metric == "r2":
        network = TransformedTargetRegressor(MLPRegressor(**NETWORK), transformer=StandardScaler())
        return [
            {"model": [Ridge()], "model__alpha": np.logspace(-2, 3, 6)},
            {"model": [KNeighborsRegressor()], "model__n_neighbors": NEIGHBOURS},
            {"model": [network], "model__regressor__alpha": DECAYS},
        ]
    return [
        {"model": [LogisticRegression(max_iter=2000)], "model__C": np.logspace(-2, 2, 5)},
        {"model": [KNeighborsClassifier()], "model__n_neighbors": NEIGHBOURS},
        {"model": [MLPClassifier(**NETWORK)], "model__alpha": DECAYS},
    ]


def main(train_file: str, test_file: str, target: str, metric: str, *dropped: str) -> None:
    train = read(train_file, dropped, {})
    test = read(test_file, dropped, train.select_dtypes(exclude="number").dtypes.to_dict())
    y, y_test = train.pop(target), test.pop(target)
    folds = (KFold if metric == "r2" else StratifiedKFold)(5, shuffle=True, random_state=0)
    pipeline = Pipeline([("encode", encoder(train)), ("model", Ridge())])
    pipeline.set_params(model=grid(metric)[0]["model"][0])  # which tells the scorer the task
    search = GridSearchCV(pipeline, grid(metric), scoring=metric, cv=folds, n_jobs=-1)
    search.fit(train, y)
    model = type(search.best_params_["model"]).__name__.replace("TransformedTarget", "MLP")
    print(json.dumps({"model": model, "test": {metric: search.score(test, y_test)}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
