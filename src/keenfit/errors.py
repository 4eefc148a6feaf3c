"""The errors and warnings that keenfit raises on purpose."""


class InputError(ValueError):
    """Data, a file or an option that cannot be used. The message says where, and the way out."""


class ModelFileError(InputError):
    """A model file that is cut, altered, foreign or newer, or a model that cannot be saved."""


class KeenfitWarning(UserWarning):
    """A result that is valid, but probably not what was meant."""
