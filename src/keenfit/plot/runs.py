"""Training runs, each under a name."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from keenfit.errors import InputError
from keenfit.plot.style import MOST_LINES
from keenfit.plot.text import parameter, setting


def named_runs(runs: Any) -> list[tuple[str, Any]]:
    """From one run, a dict of them, or a list, whose models are named by how they differ."""
    if isinstance(runs, Mapping):
        names, runs = list(map(str, runs)), list(runs.values())
    elif isinstance(runs, list | tuple) and not (runs and isinstance(runs[0], Real)):
        names = _differences(runs)
    else:
        names, runs = ["training"], [runs]
    if not 1 <= len(runs) <= MOST_LINES:
        raise InputError(f"Pass 1 to {MOST_LINES} runs, not {len(runs)}.")
    return list(zip(names, runs, strict=True))


def _differences(runs: Any) -> list[str]:
    settings: list[Any] = [run.get_params() if hasattr(run, "get_params") else {} for run in runs]
    shared: list[str] = [
        key for key in next(iter(settings), ()) if all(key in own for own in settings)
    ]
    varied = [key for key in shared if len({repr(own[key]) for own in settings}) > 1]
    varied = [key for key in varied if key != "steps" and not hasattr(settings[0][key], "fit")]
    names = [
        ", ".join(f"{parameter(key)}={setting(own[key])}" for key in varied) for own in settings
    ]
    distinct = varied and len(set(names)) == len(names)
    return names if distinct else [f"run {place + 1}" for place in range(len(runs))]
