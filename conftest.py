"""Fixtures for the docstrings' examples as well as for tests/."""

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _seeded() -> None:
    """A model without a `random_state` draws on NumPy's global state."""
    np.random.seed(0)
