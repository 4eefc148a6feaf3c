"""A user's `random_state` as a generator."""

from typing import Any

import numpy as np

from keenfit.errors import InputError


def generator(random_state: Any) -> np.random.Generator:
    """From a seed or either kind of NumPy generator.

    None draws on NumPy's global state, as in scikit-learn, so `np.random.seed` repeats a run.
    """
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = (random_state or np.random).randint(2**31, size=4)
    try:
        return np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise InputError(
            f"A seed or random_state must be a whole number, 0 or more, not {random_state!r}."
        ) from None


def seed_from(random_state: Any) -> int:
    """A seed to keep for later. One that was given serves as it is: generators are slow to make."""
    if isinstance(random_state, int) and 0 <= random_state < 2**62:
        return random_state
    return int(generator(random_state).integers(2**62))
