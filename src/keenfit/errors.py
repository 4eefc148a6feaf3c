"""The errors and the warning that keenfit raises on purpose."""

import sys
import warnings


class InputError(ValueError):
    """Data, a file or an option that cannot be used. The message says where, and the way out."""


class ModelFileError(InputError):
    """A model file that is cut, altered, foreign or newer, or a model that cannot be saved."""


class KeenfitWarning(UserWarning):
    """A result that is valid, but probably not what was meant."""


def warn(message: str) -> None:
    """Warn at the line that called into keenfit."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("keenfit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, KeenfitWarning, stacklevel=level)
