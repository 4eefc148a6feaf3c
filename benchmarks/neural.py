"""Training neural nets with Adam: on MNIST, on a small synthetic table, and a deep one."""

import warnings
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call
from benchmarks.harness.data import mnist

_BATCH, _RATE, _ALPHA = 128, 1e-3, 1e-4


def _pixels() -> tuple[np.ndarray, ...]:
    X, y, X_test, y_test = mnist()
    return X / np.float32(255), y, X_test / np.float32(255), y_test


def _table() -> tuple[np.ndarray, ...]:
    X = np.random.default_rng(0).standard_normal((25_000, 20), np.float32)
    y = np.digitize(X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3], [-0.7, 0.7])
    return X[:20_000], y[:20_000], X[20_000:], y[20_000:]


def _estimator(module: str, hidden: tuple[int, ...], epochs: int, X: Any, y: Any, *_: Any) -> Call:
    model = import_module(module).MLPClassifier(
        hidden,
        alpha=_ALPHA,
        batch_size=_BATCH,
        learning_rate="constant",
        learning_rate_init=_RATE,
        max_iter=epochs,
        n_iter_no_change=epochs + 1,
        random_state=0,
    )

    def fit() -> Any:
        with warnings.catch_warnings(action="ignore"):  # that so few epochs do not converge
            return model.fit(X, y).predict

    return fit


def _torch(hidden: tuple[int, ...], epochs: int, X: Any, y: Any, *_: Any) -> Call:
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    inputs, labels = torch.from_numpy(X), torch.from_numpy(y.astype(np.int64))
    sizes = X.shape[1], *hidden, int(y.max()) + 1

    def fit() -> Any:
        torch.manual_seed(0)
        layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU(True))]
        net = nn.Sequential(*layers[:-1])
        adam = torch.optim.Adam(net.parameters(), _RATE, weight_decay=_ALPHA / _BATCH, fused=True)
        for _ in range(epochs):
            for rows in torch.randperm(len(inputs)).split(_BATCH):
                adam.zero_grad()
                nn.functional.cross_entropy(net(inputs[rows]), labels[rows]).backward()
                adam.step()
        return lambda rows: net(torch.from_numpy(rows)).argmax(dim=1).numpy()

    return fit


def _accuracy(predict: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> str:
    return f"test accuracy {np.mean(predict(X_test) == y_test):.4f}"


BENCHMARKS = [
    Benchmark(
        11,
        name,
        title,
        floor=floor,
        goal=5,
        data=data,
        contenders={
            OURS: partial(_estimator, "keenfit", hidden, epochs),
            "scikit-learn": partial(_estimator, "sklearn.neural_network", hidden, epochs),
            "PyTorch": partial(_torch, hidden, epochs),
        },
        quality=_accuracy,
    )
    for name, title, data, hidden, epochs, floor in [
        ("mlp", "MLP 784-256-10, batch 128, Adam, 3 epochs of MNIST", _pixels, (256,), 3, 2.5),
        ("mlp-table", "MLP 20-64-64-3, 20 epochs of 20,000 rows", _table, (64, 64), 20, 2),
        ("mlp-deep", "MLP of six layers of 256, an epoch of MNIST", _pixels, (256,) * 6, 1, 2),
    ]
]
