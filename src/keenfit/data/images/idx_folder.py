"""The images and labels in a folder of IDX files, under the names that people have for them."""

import math
import re
from pathlib import Path

import numpy as np

from keenfit.data.images.idx import read_header, read_idx
from keenfit.data.source import opened
from keenfit.errors import InputError

# As in train-images-idx3-ubyte, t10k-labels.idx1-ubyte.gz, emnist-letters-test-images-idx3-ubyte
_NAME = re.compile(
    r"(?P<prefix>(?!\.).*[-_. ])?(?P<split>train|training|t10k|test|testing)[-_. ]"
    r"(?P<role>image|label)s?([-_.]idx\d*([-_.](u?byte|short|int|float|double)\d*)?)?(\.gz)?",
    re.IGNORECASE,
)
USUAL_NAMES = {
    ("train", "image"): "train-images-idx3-ubyte",
    ("train", "label"): "train-labels-idx1-ubyte",
    ("test", "image"): "t10k-images-idx3-ubyte",
    ("test", "label"): "t10k-labels-idx1-ubyte",
}

IdxFiles = dict[tuple[str, str], list[Path]]  # by split and role


def find_files(folder: Path) -> IdxFiles:
    """The folder's IDX files. More than one for a split and role means that they compete."""
    files: IdxFiles = {}
    prefixes = set()
    for path in _listing(folder):
        if name := _NAME.fullmatch(path.name):
            split = "train" if name["split"].lower().startswith("train") else "test"
            files.setdefault((split, name["role"].lower()), []).append(path)
            prefixes.add((name["prefix"] or "").lower())
    if len(prefixes) > 1:
        raise InputError(
            f"{folder} holds the files of several data sets (their names start with "
            f"{', '.join(repr(prefix + '...') for prefix in sorted(prefixes))}). "
            "Put the one that you want in a folder of its own."
        )
    return files


def read_split(folder: Path, files: IdxFiles, split: str) -> tuple[np.ndarray, np.ndarray]:
    """The images of one split in their stored shape, and a label for each."""
    image_file, label_file = split_files(folder, files, split)
    images, labels = read_idx(image_file), read_idx(label_file)
    check_pair(image_file, images.shape, label_file, labels.shape)
    return images, labels.reshape(-1)


def split_files(folder: Path, files: IdxFiles, split: str) -> tuple[Path, Path]:
    return _one_file(folder, files, split, "image"), _one_file(folder, files, split, "label")


def count_images(folder: Path, files: IdxFiles, split: str) -> int:
    """Going by the header alone. It is 0 if the folder has no such split."""
    if not any(part == split for part, _ in files):
        return 0
    with opened(path := _one_file(folder, files, split, "image")) as stream:
        return sum(read_header(stream, path)[1][:1])


def check_pair(
    image_file: Path, images: tuple[int, ...], label_file: Path, labels: tuple[int, ...]
) -> None:
    """Refuse images and labels whose shapes do not go together."""
    if not images or not labels or math.prod(labels) != labels[0]:
        raise InputError(
            f"{image_file} has the shape {images} and {label_file} has {labels}, but "
            "there must be rows of images with one label each. Check that they are not swapped."
        )
    if images[0] != labels[0]:
        raise InputError(
            f"{image_file} holds {images[0]:,} images but {label_file} holds {labels[0]:,} "
            "labels. Use two files that belong together."
        )
    if 0 in images:
        raise InputError(
            f"{image_file} has no rows of data (shape {images}). Use a file with images."
        )


def _listing(folder: Path) -> list[Path]:
    """The folder's files, and those that an archive tool wrapped in a folder of their name."""
    try:
        paths = sorted(folder.iterdir())
        wrappers = [path for path in paths if path.is_dir() and _NAME.fullmatch(path.name)]
        paths += [path for wrapper in wrappers for path in sorted(wrapper.iterdir())]
    except OSError as error:
        raise InputError(
            f"Cannot read the folder {error.filename}: {error.strerror}. "
            "Name the folder that holds the IDX files."
        ) from None
    return [path for path in paths if path.is_file()]


def _one_file(folder: Path, files: IdxFiles, split: str, role: str) -> Path:
    copies = files.get((split, role))
    if not copies:
        raise InputError(
            f"{folder} has no file of {split} {role}s. Add one named like "
            f"{USUAL_NAMES[split, role]} (gzipped or not), or name the folder that holds it."
        )
    # An archive left beside the file that was unpacked from it need not be read.
    first, *others = [p for p in copies if p.suffix != ".gz" or p.with_suffix("") not in copies]
    for other in others:
        if not np.array_equal(read_idx(first), read_idx(other), equal_nan=True):
            raise InputError(
                f"{first} and {other} both look like the {split} {role}s, but they differ. "
                "Move one of them away."
            )
    return first


def has_test_files(folder: Path) -> bool:
    return any(part == "test" for part, _ in find_files(folder))
