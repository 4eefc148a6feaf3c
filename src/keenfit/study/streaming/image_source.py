"""IDX files as a source of parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map
from keenfit.data.idx_parts import ImageParts

Result = TypeVar("Result")
Run = tuple[int, np.ndarray, np.ndarray]  # the first image's number, the images and their labels


@dataclass(frozen=True)
class ImageSource:
    """`shape` is that of one image. `mapper` is as for `TableParts`."""

    shape: tuple[int, ...]
    loaders: list[Callable[[], Run]]
    mapper: Callable[[Callable[[Any], Any], Sequence[Any]], Any] = ordered_map

    @classmethod
    def of(cls, images: ImageParts) -> Self:
        starts = np.cumsum([0, *images.counts[:-1]]).tolist()
        runs = zip(starts, images.loaders, strict=True)
        return cls(images.shape, [partial(_run, *each) for each in runs])

    def each(self, function: Callable[[Run], Result]) -> Iterator[Result]:
        with progress("Reading", len(self.loaders)) as advance:
            for result in self.mapper(partial(_on_run, function), self.loaders):
                advance(1)
                yield result


def _run(start: int, load: Callable[[], Any]) -> Run:
    X, y = load()
    return start, X, y


def _on_run(function: Callable[[Run], Result], load: Callable[[], Run]) -> Result:
    return function(load())
