"""Save a model, and load it."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from keenfit import __version__
from keenfit.compute.disk.files import NO_ROOM
from keenfit.compute.rows.mapped import is_large_map
from keenfit.errors import ModelFileError
from keenfit.store import container
from keenfit.store.values import decode, encode

FORMAT = 1

# What reading a file can raise when its checksum is right but `save` did not write it.
_NONSENSE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model, fitted or not, to a file that every later release can open.

    The file holds only data. It replaces an earlier one whole or not at all, and the same model
    always gives the same bytes. A model that holds code, such as a function given as an option,
    raises `ModelFileError`.

    >>> import tempfile
    >>> from sklearn.preprocessing import StandardScaler
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(StandardScaler().fit([[1.0], [3.0]]), f"{folder}/model.keenfit")
    ...     load(f"{folder}/model.keenfit").transform([[4.0]])
    array([[2.]])
    """
    if not _is_model(model):
        raise ModelFileError(
            f"Cannot save a {type(model).__name__}: it is not a model. Call save(model, path)."
        )
    path = Path(path).expanduser()
    tensors: dict[str, np.ndarray] = {}
    try:
        tree = encode(model, "model", tensors)
        container.write(path, {"format": FORMAT, "model": tree, "release": __version__}, tensors)
    except OSError as error:
        way_out = "Free some space" if error.errno in NO_ROOM else "Check the path"
        raise ModelFileError(f"Cannot save {path}: {error.strerror}. {way_out}.") from error
    except RecursionError:
        raise ModelFileError(f"Cannot save {path}: the model contains itself.") from None
    except ModelFileError as error:
        raise ModelFileError(f"Cannot save {path}: {error}") from None


def load(path: str | os.PathLike[str], *, mapped: bool = False) -> Any:
    """The model that `save` or `keenfit fit` wrote. Nothing in the file is run or imported.

    A file that is cut, altered, foreign or from a newer release raises `ModelFileError`.

    With `mapped`, a nearest-neighbour model's many training rows stay in the file, and are read a
    piece at a time. While the model is in use that file may be replaced, but not written over.

    >>> load(os.devnull)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    keenfit.errors.ModelFileError: Cannot load ...: it is empty. Copy it again, or fit ...
    """
    path = Path(path).expanduser()
    try:
        document, tensors = container.read(path, mapped)
        if mapped:
            tensors = {name: _as_kept(name, tensor) for name, tensor in tensors.items()}
        return _model_in(document, tensors)
    except OSError as error:
        raise ModelFileError(f"Cannot load {path}: {error.strerror}. Check the path.") from error
    except ModelFileError as error:
        raise ModelFileError(f"Cannot load {path}: {error}") from None
    except _NONSENSE as error:
        raise ModelFileError(
            f"Cannot load {path}: it does not hold a valid model ({error!r}). If a newer release "
            "wrote it, upgrade keenfit; otherwise fit the model again."
        ) from error


def _as_kept(name: str, tensor: np.ndarray) -> np.ndarray:
    stays = name.endswith((".rows_", ".targets_")) and is_large_map(tensor)
    return tensor if stays else tensor.copy()


def _model_in(document: dict[str, Any], tensors: dict[str, np.ndarray]) -> Any:
    if document["format"] > FORMAT:
        raise ModelFileError(
            f"it was written in format {document['format']} by a newer keenfit "
            f"({document['release']!r}), and {__version__} reads up to format {FORMAT}. "
            "Upgrade keenfit."
        )
    model = decode(document["model"], tensors)
    if not _is_model(model):
        raise TypeError(f"found a {type(model).__name__}")
    return model


def _is_model(value: Any) -> bool:
    return hasattr(value, "fit") or hasattr(value, "predict")
