"""Labelled images, by a data set's name or from a folder of IDX files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
lazy from sklearn.datasets import load_digits

from keenfit.data.images.catalogue import DATASET_NAMES, PUBLISHED
from keenfit.data.images.idx_folder import USUAL_NAMES, IdxFiles, find_files, read_split
from keenfit.data.source import FilePath
from keenfit.errors import InputError
lazy from keenfit.data.images.download import fetch

__all__ = ["DATASET_NAMES", "Dataset", "load_dataset"]

_Splits = dict[str, tuple[np.ndarray, np.ndarray]]  # images in their stored shape, and labels


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images as rows of pixels, with their labels. A part that is absent or not read is None.

    >>> X_train, y_train, X_test, y_test = load_dataset("digits")
    >>> X_train.shape, X_test
    ((1797, 64), None)
    """

    name: str
    X_train: np.ndarray | None
    y_train: np.ndarray | None
    X_test: np.ndarray | None
    y_test: np.ndarray | None
    image_shape: tuple[int, ...] | None
    class_names: tuple[str, ...] | None = None

    def __iter__(self) -> Iterator[np.ndarray | None]:
        return iter((self.X_train, self.y_train, self.X_test, self.y_test))


def load_dataset(
    name_or_folder: FilePath,
    folder: FilePath | None = None,
    *,
    split: Literal["train", "test"] | None = None,
) -> Dataset:
    """Load `"digits"`, `"mnist"`, `"fashion-mnist"`, or a folder of IDX files.

    `digits` needs no network. The other two are downloaded once, unless `folder` holds them.
    With `split`, only that part is read.

    >>> digits = load_dataset("digits")
    >>> digits.image_shape, digits.X_train.dtype, digits.y_train[:3]
    ((8, 8), dtype('uint8'), array([0, 1, 2]))
    """
    if split not in (None, "train", "test"):
        raise InputError(f'split must be "train", "test" or None, not {split!r}.')
    name = name_or_folder
    if isinstance(name, str) and name in PUBLISHED:
        splits = _from_mirrors(name, split) if folder is None else _from_folder(folder, split)
        return _assemble(name, splits, PUBLISHED[name].class_names)
    if folder is not None:
        raise InputError(
            f"folder= says where {' or '.join(PUBLISHED)} is, not {name}. "
            "For other IDX files, give their folder alone."
        )
    if name == "digits":
        return _assemble("digits", _digits(split))
    if not Path(name).expanduser().exists():
        raise InputError(
            f"{name} is neither a folder nor a data set's name ({', '.join(DATASET_NAMES)})."
        )
    return _assemble(Path(name).resolve().name, _from_folder(name, split))


def _digits(split: str | None) -> _Splits:
    if split == "test":
        raise InputError("digits has no separate test set. Use its train split.")
    digits = load_digits()
    return {"train": (digits.images.astype(np.uint8), digits.target)}


def _from_mirrors(name: str, split: str | None) -> _Splits:
    published = PUBLISHED[name]
    files: IdxFiles = {
        (part, role): [fetch(name, USUAL_NAMES[part, role], sha256, published.mirrors)]
        for (part, role), sha256 in published.checksums.items()
        if split in (None, part)
    }
    return _read_splits(Path(name), files, split)


def _from_folder(folder: FilePath, split: str | None) -> _Splits:
    folder = Path(folder).expanduser()
    return _read_splits(folder, find_files(folder), split)


def _read_splits(folder: Path, files: IdxFiles, split: str | None) -> _Splits:
    has_test = any(part == "test" for part, _ in files)
    wanted = [split] if split else ["train", "test"] if has_test else ["train"]
    splits = {part: read_split(folder, files, part) for part in wanted}
    shapes = [images.shape[1:] for images, _ in splits.values()]
    if shapes[0] != shapes[-1]:
        raise InputError(
            f"In {folder}, each train image has the shape {shapes[0]} but each test image has "
            f"{shapes[-1]}. Use files that belong together."
        )
    return splits


def as_image_shape(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """The shape of a row, if it is that of an image, with any channels last."""
    return shape if len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4)) else None


def _assemble(name: str, splits: _Splits, class_names: tuple[str, ...] | None = None) -> Dataset:
    shape = next(iter(splits.values()))[0].shape[1:]
    flat = {part: (X.reshape(len(X), -1), y) for part, (X, y) in splits.items()}
    X_train, y_train = flat.get("train", (None, None))
    X_test, y_test = flat.get("test", (None, None))
    return Dataset(name, X_train, y_train, X_test, y_test, as_image_shape(shape), class_names)
