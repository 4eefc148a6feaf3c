"""Whether data is streamed; and if it is, where its parts come from and where they are kept."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from keenfit.compute.dask import current_workers
from keenfit.compute.progress import progress
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.compute.rows.pieces import cut
from keenfit.compute.rows.spill import Keeper, Spill
from keenfit.compute.threads import usual_threads
from keenfit.data.images.idx_folder import has_test_files
from keenfit.data.images.idx_parts import ImageParts
from keenfit.data.memory import Budget
from keenfit.report.results import Streaming
from keenfit.study.reading.sources import as_dataset, is_path, open_images, open_parts
lazy from keenfit.data.parts import TableParts


@dataclass(eq=False)
class Stream:
    """The `data` that the user named, in parts, with a count of the passes made."""

    data: Any
    source: TableParts | ImageParts
    keeper: Keeper
    budget: Budget
    file_passes: int = 0
    spill_passes: int = 0

    @property
    def own_test(self) -> Any:
        """The data, if it is a folder of IDX files with a test set."""
        has_one = as_dataset(self.data) and has_test_files(Path(self.data).expanduser())
        return self.data if has_one else None

    def counted(self, parts: Parts) -> Counted:
        return Counted(parts, self, parts.n_columns, parts.names)

    def record(self, parts: Parts, sample: int, limits: list[str]) -> Streaming:
        passes = self.file_passes, self.spill_passes
        return Streaming(self.budget.total, len(parts), *passes, self.keeper.size, sample, limits)


@contextmanager
def open_rows(data: Any, read_options: dict[str, Any], memory: str | int | None) -> Iterator[Any]:
    """A `Stream`; or, if the data fits in memory, what is to be read in its place."""
    budget = Budget.of(memory)
    source: TableParts | ImageParts | None = None
    with ExitStack() as stack:
        if as_dataset(data):
            source = stack.enter_context(open_images(data, "train", budget))
        elif is_path(data):
            tables = stack.enter_context(open_parts(data, read_options, budget))
            data, source = (data, tables) if tables.is_streamed else (tables.head, None)
        if source is None:
            yield data
            return
        keeper: Keeper = current_workers() or stack.enter_context(closing(Spill()))
        stream = Stream(data, source, keeper, budget)
        mapper = source.mapper

        def counting(function: Callable[[Any], Any], tasks: Sequence[Any]) -> Any:
            stream.file_passes += 1
            return mapper(function, tasks)

        stream.source = replace(source, mapper=counting)
        with usual_threads(budget.threads):
            yield stream


@dataclass(frozen=True)
class Counted(Parts):
    """The working copy, whose passes are counted and shown."""

    parts: Parts
    stream: Stream
    n_columns: int
    names: tuple[str, ...] | None

    def __len__(self) -> int:
        return len(self.parts)

    def cut(self, count: int) -> Self:
        return replace(self, parts=cut(self.parts, count))

    def load(self, number: int) -> Block:
        self.stream.spill_passes += number == len(self) - 1
        return self.parts.load(number)

    def each[Result](
        self, function: Callable[..., Result], *beside: Sequence[Any]
    ) -> Iterator[Result]:
        self.stream.spill_passes += 1
        with progress(f"Pass {self.stream.spill_passes} over the rows", len(self)) as advance:
            for result in self.parts.each(function, *beside):
                advance(1)
                yield result

    def changed(self, change: Callable[[Block], Block], n_columns: int | None = None) -> Self:
        parts = self.parts.changed(change, n_columns)
        return replace(self, parts=parts, n_columns=parts.n_columns, names=parts.names)
