"""Where a job runs."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from keenfit.compute.dask import using
from keenfit.data.memory import Budget


def on_scheduler(scheduler: Any, memory: str | int | None) -> AbstractContextManager[None]:
    """From `--scheduler` and `--memory`. With no scheduler, the job runs in this process."""
    return nullcontext() if scheduler is None else using(scheduler, Budget.of(memory).total)
