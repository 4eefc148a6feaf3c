"""IDX files in parts, each a run of images with their labels."""

import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.threads import ordered_map, spans
from keenfit.data.images.idx import check_length, read_header
from keenfit.data.images.idx_folder import check_pair, find_files, split_files
from keenfit.data.memory import Budget
from keenfit.data.passes import Mapper, in_order, mapper_for
from keenfit.data.source import check_unchanged, is_seekable, opened, scratch_file

Images = tuple[np.ndarray, np.ndarray | None]  # shapes (n, pixels) and (n,)


class _Array(NamedTuple):
    """An IDX file that is not packed."""

    path: Path
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]

    def read(self, rows: slice) -> np.ndarray:
        width = math.prod(self.shape[1:])
        offset = self.offset + rows.start * width * self.dtype.itemsize
        size = self.offset + math.prod(self.shape) * self.dtype.itemsize
        with self.path.open("rb") as file:
            check_unchanged(file, size, self.path)
            values = np.fromfile(file, self.dtype, (rows.stop - rows.start) * width, offset=offset)
        return values.astype(self.dtype.newbyteorder("="), copy=False).reshape(-1, width)


@dataclass(eq=False)
class ImageParts:
    """`shape` is that of one image. The `loaders` can be sent to other processes."""

    shape: tuple[int, ...]
    counts: list[int]
    loaders: list[Callable[[], Images]]
    mapper: Mapper = ordered_map
    is_streamed: bool = True

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray | None) -> Self:
        """Rows of pixels in memory, as one part."""
        return cls(X.shape[1:], [len(X)], [lambda: (X, y)], is_streamed=False)

    def each[Result](
        self, function: Callable[[Images], Result], label: str = "Reading"
    ) -> Iterator[Result]:
        """One pass: the function of each part, in order."""
        if not self.is_streamed:
            return iter([function(self.loaders[0]())])
        return in_order(self.mapper, partial(_on_part, function), self.loaders, label)

    @property
    def rows(self) -> int:
        return sum(self.counts)


@contextmanager
def image_parts(path: Path, split: str, budget: Budget) -> Iterator[ImageParts | None]:
    """The parts of one file, or of a folder's `split`. None if they fit in memory."""
    paths = split_files(path, find_files(path), split) if path.is_dir() else (path,)
    with opened(paths[0]) as stream:
        dtype, shape = read_header(stream, paths[0])
    # Pixels are not parsed, and bytes are worked on as they are.
    cells = min(math.prod(shape), 2**63) * dtype.itemsize / 8  # a header can claim any size
    if not (shape and cells and budget.streams(cells, rows=shape[0])):
        yield None
        return
    with ExitStack() as scratch:
        arrays = [_unpacked(each, scratch) for each in paths]
        if len(arrays) == 2:
            check_pair(paths[0], arrays[0].shape, paths[-1], arrays[1].shape)
        runs = list(spans(shape[0], int(budget.part_rows(math.prod(shape[1:])))))
        loaders: list[Callable[[], Images]] = [partial(_load, rows, *arrays) for rows in runs]
        counts = [rows.stop - rows.start for rows in runs]
        yield ImageParts(
            shape[1:], counts, loaders, mapper_for(budget, [array.path for array in arrays])
        )


def _unpacked(path: Path, scratch: ExitStack) -> _Array:
    with opened(path) as stream:
        dtype, shape = read_header(stream, path)
        if is_seekable(path, stream):
            plain, offset = path.absolute(), stream.tell()
        else:
            with scratch_file(scratch) as (plain, file):
                shutil.copyfileobj(stream, file, 1 << 20)
            offset = 0
    check_length(path, dtype, shape, plain.stat().st_size - offset)
    return _Array(plain, offset, dtype, shape)


def _on_part[Result](function: Callable[[Images], Result], load: Callable[[], Images]) -> Result:
    return function(load())


def _load(rows: slice, images: _Array, labels: _Array | None = None) -> Images:
    return images.read(rows), None if labels is None else labels.read(rows).reshape(-1)
