"""The kernel's steps against numerical derivatives of a cost that is written here, in float64."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose
from scipy.special import expit, huber, logsumexp

from keenfit.compute.turns import new_tally
from keenfit.models.neural.activations import IDENTITY, KINDS, drop
from keenfit.models.neural.network import lay_out, random_layers
from keenfit.models.neural.passes import Method, Piece, run_batches
from keenfit.optimize import losses
from keenfit.optimize.penalties import Penalty
from keenfit.optimize.updates import PLAIN, Rule

ROWS, L2 = 13, 0.1
ACTIVATIONS = {
    "identity": np.positive,
    "relu": lambda z: z.clip(0),
    "tanh": np.tanh,
    "logistic": expit,
}
LOSSES = {
    losses.SQUARED: lambda z, y: ((z - y) ** 2 / 2).sum(axis=1),
    losses.ABSOLUTE: lambda z, y: abs(z - y).sum(axis=1),
    losses.HUBER: lambda z, y: huber(0.5, z - y).sum(axis=1),
    losses.BINARY: lambda z, y: (np.logaddexp(0, z) - y * z).sum(axis=1),
    losses.CATEGORICAL: lambda z, y: logsumexp(z, axis=1) - z[range(ROWS), y[:, 0].astype(int)],
}


class Problem:
    def __init__(self, activation, loss, hidden=(18, 7), dropout=0.0, sparse=False):
        rng, self.activation, self.loss = np.random.default_rng(0), activation, loss
        sizes, kinds = [9, *hidden, 3], [IDENTITY, *[KINDS[activation]] * len(hidden), IDENTITY]
        X = rng.normal(size=(ROWS, 9)) * (rng.random((ROWS, 9)) < (0.15 if sparse else 1))
        y = rng.integers(3, size=(ROWS, 1)) if loss == losses.CATEGORICAL else rng.random((ROWS, 3))
        arrays = (each.astype(np.float32) for each in (X, y, 2 * rng.random(ROWS)))
        self.piece = Piece(*arrays, np.arange(ROWS, dtype=np.uint32))
        self.net = net = lay_out(sizes, kinds, [dropout] * (len(sizes) - 1) + [0], ROWS, y.shape[1])
        net.put(net.parameters, random_layers(sizes, kinds, rng))
        penalty = Penalty.of(np.zeros_like(net.gradient), np.full_like(net.gradient, L2))
        self.method = Method(losses.Loss(loss, 0.5), penalty, Rule(PLAIN), ROWS, sparse, 0, 2)

    def cost(self, w):
        layers, values = self.net.layers(w), self.piece.X.astype(float)
        for weights, biases in layers:
            scores = values @ weights + biases
            values = ACTIVATIONS[self.activation](scores)
        loss = np.mean(self.piece.weights * LOSSES[self.loss](scores, self.piece.targets))
        return loss + L2 / 2 * sum((weights**2).sum() for weights, _ in layers)

    def step(self, w):
        """The kernel's cost at `w`, and its gradient, which a plain step at rate 1 subtracts."""
        self.net.parameters[:] = w
        costs = np.zeros((1, 2, 2))
        run_batches(0, self.net, self.method, self.piece, np.ones(1), 0, new_tally(2), costs)
        return costs.sum() / ROWS, w - self.net.parameters

    def check(self, cost, h, tolerance, most=500):
        w = self.net.parameters.astype(float)
        used, (value, gradient) = np.flatnonzero(w), self.step(w)
        assert value == pytest.approx(cost(w), rel=1e-5)
        assert not np.delete(gradient, used).any()
        for j in np.random.default_rng(0).permutation(used)[:most]:
            nudge = h * (np.arange(len(w)) == j)
            slope = (cost(w + nudge) - cost(w - nudge)) / (2 * h)
            assert gradient[j] == pytest.approx(slope, abs=tolerance)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_and_loss(activation, loss):
    problem = Problem(activation, loss)
    problem.check(problem.cost, 1e-6, 1e-5)


@pytest.mark.parametrize("hidden", [(), (1,), (128, 130), (5, 5, 5, 5)])
def test_any_shape_with_zeros_skipped(hidden):
    problem = Problem("logistic", losses.CATEGORICAL, hidden, sparse=True)
    problem.check(problem.cost, 1e-6, 1e-5, most=200)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "identity"])
def test_both_passes_drop_the_same_units(activation):
    problem = Problem(activation, losses.SQUARED, dropout=0.3)
    w = problem.net.parameters.astype(float)
    assert problem.step(w)[0] != pytest.approx(problem.cost(w))
    problem.net.parameters[:] = w
    problem.check(lambda w: problem.step(w)[0], 1e-2, 1e-3)


def test_dropout_keeps_the_mean_and_differs_by_key():
    masks, compiled = np.ones((2, 100_000), np.float32), njit(drop.py_func)
    for key, mask in zip((12345, 12345 + 2**40), masks, strict=True):
        compiled(mask, 0.75, key, 0)
    assert_allclose(np.unique(masks), [0, 1 / 0.75])
    assert_allclose(masks.mean(axis=1), 1, atol=0.01)
    assert abs(np.corrcoef(masks)[0, 1]) < 0.01
    assert abs(np.corrcoef(masks[0, 1:], masks[0, :-1])[0, 1]) < 0.01
