import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from keenfit.compute.jit import jit
from keenfit.optimize import losses
from keenfit.optimize.elementary import exp, log1p
from keenfit.optimize.losses import ABSOLUTE, BINARY, CATEGORICAL, HUBER, SQUARED, Loss

FORMULAS = {
    Loss(SQUARED): lambda s, t: (s - t) ** 2 / 2,
    Loss(ABSOLUTE): lambda s, t: abs(s - t),
    Loss(HUBER, 0.7): lambda s, t: special.huber(0.7, s - t),
    Loss(BINARY): lambda s, t: np.logaddexp(0, s) - t * s,
    Loss(CATEGORICAL): lambda s, t: (
        -np.take_along_axis(special.log_softmax(s, 1), t.astype(int), 1)
    ),
}


@jit
def elementary(exponents, fractions):
    for i in range(len(exponents)):
        exponents[i], fractions[i] = exp(exponents[i]), log1p(fractions[i])


@jit
def binary(score, target):
    return losses.binary_cross_entropy(score, target)


def evaluated(loss, scores, targets, weights):
    slopes = scores.copy()
    return losses.differentiate(loss, slopes, targets, weights), slopes


def test_exp_and_log1p_are_right_to_a_few_ulps():
    x = np.r_[np.linspace(-708, 709, 9999), -1e300, -np.inf, np.nan]
    u = np.r_[np.geomspace(1e-300, 1, 5000), np.linspace(0, 1, 5002)]
    expected = np.exp(x), np.log1p(u)
    elementary(x, u)
    assert_allclose((x, u), expected, rtol=7e-16)


@pytest.mark.parametrize("loss", FORMULAS)
def test_value_is_the_formula_and_slope_its_numerical_derivative(loss):
    rng = np.random.default_rng(0)
    scores, weights = 2 * rng.normal(size=(9, 3)), rng.random(9)
    targets = rng.integers(3, size=(9, 1)) * 1.0 if loss.kind == CATEGORICAL else rng.random((9, 3))
    value, slopes = evaluated(loss, scores, targets, weights)
    assert value == pytest.approx(weights @ FORMULAS[loss](scores, targets).sum(1), rel=1e-14)
    for nudge in 1e-6 * np.eye(27).reshape(27, 9, 3):
        up, down = (evaluated(loss, scores + h, targets, weights)[0] for h in (nudge, -nudge))
        assert (up - down) / 2e-6 == pytest.approx(slopes[nudge > 0][0], abs=1e-7)


@pytest.mark.parametrize("score", [0.0, 0.3, 40.0, 700.0, 1e300])
@pytest.mark.parametrize("sign", [-1, 1])
def test_cross_entropies_keep_their_digits_at_extreme_scores(score, sign):
    score *= sign
    value, slope = np.logaddexp(0, -score), -special.expit(-score)
    assert_allclose(binary(score, 1.0), (value, slope, -slope * special.expit(score)), rtol=1e-14)
    assert_allclose(binary(-score, 0.0)[:2], (value, -slope), rtol=1e-14)
    found = evaluated(Loss(CATEGORICAL), np.array([[0, score]]), np.ones((1, 1)), np.ones(1))
    assert_allclose((found[0], *found[1][0]), (value, -slope, slope), rtol=1e-14)


def test_softmax():
    scores = np.random.default_rng(0).normal(size=(50, 7)) * 100 + 1e4
    expected = special.softmax(scores, axis=1)
    losses.softmax(scores)
    assert_allclose(scores, expected, rtol=1e-14, atol=1e-300)
