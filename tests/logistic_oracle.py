"""Logistic regression's objective and optimality conditions, straight from their formulas."""

import numpy as np
from scipy.sparse import issparse
from scipy.special import logsumexp, softmax


def synthetic(rows, columns, classes, seed=0):
    """Correlated columns, of which the first five decide the class."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    scores = X[:, :5] @ rng.normal(size=(min(columns, 5), classes)) / 2
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[:classes] = np.arange(classes)
    return X, y


def _scores(model, X):
    scores = X @ model.coef_.T + model.intercept_
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.shape[1] == 1 else scores


def objective(model, X, y, C=1.0, l1_ratio=0.0):
    scores, w = _scores(model, X), model.coef_
    loss = (logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]).sum()
    return loss + (l1_ratio * np.abs(w).sum() + (1 - l1_ratio) * (w * w).sum() / 2) / C


def violation(model, X, y, weights=None):
    """The greatest slope left in the objective, for each unit of its column's length."""
    X = X.toarray() if issparse(X) else np.asarray(X, float)
    weights, w = np.ones(len(y)) if weights is None else weights, model.coef_
    slopes = softmax(_scores(model, X), axis=1)
    slopes[np.arange(len(y)), y] -= 1
    slopes = slopes[:, -len(w) :] * weights[:, None]
    l1, l2 = model.l1_ratio / model.C, (1 - model.l1_ratio) / model.C
    gradient = slopes.T @ X + l2 * w
    left = np.where(w == 0, np.maximum(np.abs(gradient) - l1, 0), gradient + l1 * np.sign(w))
    left = np.abs(left) / np.sqrt(weights @ X**2 + l2 + 1e-300)
    by_intercept = np.abs(slopes.sum(axis=0)).max() / np.sqrt(weights.sum())
    return max(left.max(), by_intercept * model.fit_intercept)
