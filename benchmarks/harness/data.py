"""Public data for benchmarks."""

import os
from pathlib import Path
from typing import Any


def public_data(name: str) -> Path | None:
    """A file or folder under `KEENFIT_TEST_DATA`, if it is there."""
    folder = os.environ.get("KEENFIT_TEST_DATA")
    return Path(folder, name) if folder and Path(folder, name).exists() else None


def mnist() -> tuple[Any, ...]:
    """`X_train, y_train, X_test, y_test`, with pixels as uint8. Downloaded if need be."""
    from keenfit import load_dataset

    return tuple(load_dataset("mnist", public_data("mnist")))


def fashion_mnist() -> tuple[Any, ...]:
    """As `mnist`. Debian's package dataset-fashion-mnist spares the download."""
    from keenfit import load_dataset

    installed = Path("/usr/share/datasets/fashion-mnist")
    return tuple(load_dataset("fashion-mnist", installed if installed.exists() else None))
