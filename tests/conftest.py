import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline: an example may have to compile a kernel.
settings.register_profile(
    "keenfit",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("keenfit")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data files: mnist/, nist/, tables/ and baskets/."""
    folder = os.environ.get("KEENFIT_TEST_DATA")
    if not folder:
        outcome = pytest.fail if os.environ.get("CI") else pytest.skip
        outcome("set KEENFIT_TEST_DATA to the folder of public data files")
    return Path(folder).resolve()
