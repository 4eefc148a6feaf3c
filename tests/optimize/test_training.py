"""The loop's parts, apart from any model."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from keenfit.optimize.history import History
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.shuffle import is_mixed, shuffle
from keenfit.optimize.training import Plan, Stint, Training
from keenfit.optimize.updates import ADAM, MOMENTUM, PLAIN, RMSPROP, Rule, update


class Bowl:
    """Half the squared distance from 1, in float32."""

    def __init__(self, kind):
        self.parameters, self.memory = np.zeros(8, np.float32), np.zeros((2, 8), np.float32)
        self.rule, self.steps, self.settled = Rule(kind), 0, False

    def run_epoch(self, schedule, singly):
        gradient, rate = self.parameters - 1, schedule.rates(self.steps, 1)[0]
        cost = float(gradient @ gradient / 2)
        self.steps += 1
        update(self.rule, self.parameters, gradient, self.memory, rate, self.steps)
        yield Stint(1.0, cost, rate)


@pytest.mark.parametrize("kind", [PLAIN, MOMENTUM, RMSPROP, ADAM])
def test_our_own_rate_comes_down_from_one_that_diverges(kind):
    bowl, history = Bowl(kind), History()
    plan = Plan(1000, 1e-6, 10, 4.0, 4.0, noisy=False, own_rate=True, restarts=True)
    outcome = Training(bowl, Schedule(300.0, adaptive=True), plan, history).run()
    assert outcome.reason == "converged"
    assert_allclose(bowl.parameters, 1, atol=1e-3)
    assert history.cost == outcome.costs
    assert max(outcome.costs) <= 16


def test_every_order_is_as_likely():
    rng, seen = np.random.default_rng(0), Counter()
    for _ in range(6000):
        shuffle(order := np.arange(3, dtype=np.uint32), rng)
        seen[tuple(order)] += 1
    assert_allclose(list(seen.values()), [1000] * 6, atol=120)


def test_sorted_or_grouped_values_are_not_mixed():
    y = np.random.default_rng(0).normal(size=100_003)
    labels, in_pairs = (y > 1) * 1.0, np.repeat(y, 2)
    assert is_mixed(y + 1e9, 16)
    assert is_mixed(labels, 16)
    assert not any(is_mixed(values, 16) for values in (np.sort(y), np.sort(labels), in_pairs))
