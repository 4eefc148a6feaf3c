"""`keenfit cluster` on streamed rows: k-means goes over the working copy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import IO, Any, NamedTuple

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.compute.rows.spill import disk_errors, temporary_file
from keenfit.data.images.idx_parts import ImageParts, Images
from keenfit.data.table import Strays, Table
from keenfit.models.table_model import TableModel
from keenfit.prepare.census import Censuses
from keenfit.prepare.coding import code_table
from keenfit.prepare.column import Column
from keenfit.prepare.kinds import categories, input_census
from keenfit.prepare.samples import Samples, as_pixels
from keenfit.prepare.schema import Schema, find_column
from keenfit.prepare.statistics import Statistics
from keenfit.report.clusters import clusters_csv
from keenfit.report.results import Streaming
from keenfit.study.reading.target import count_targets
from keenfit.study.reading.training_data import TrainingData, Whole
from keenfit.study.reading.unlabelled_data import (
    check_no_columns,
    id_columns,
    unlabelled_rows,
    without_empty_rows,
)
from keenfit.study.selection.ranking import ranked_rows
from keenfit.study.streaming.images import keep_images
from keenfit.study.streaming.opening import Stream
from keenfit.study.streaming.packing import Packing
from keenfit.study.streaming.sides import are_drawn
from keenfit.study.streaming.survey import Kept, keep_table


@dataclass(frozen=True)
class _Layout:
    schema: Schema
    first_line: int

    def code(self, table: Table) -> tuple[Block, list[Strays]]:
        X, strays = code_table(table, self.schema.used, is_part=True)
        assert table.lines is not None
        marks = np.zeros(len(X), [("line", "i8"), ("target", "u1")])
        marks["line"] = table.lines - self.first_line
        return Block(as_pixels(X) if self.schema.image_shape and len(X) else X, marks), strays


class StreamedRows(NamedTuple):
    """`data` has a sample of the rows, and `parts` have them all."""

    stream: Stream
    data: TrainingData
    parts: Parts

    def fit(self, model: TableModel) -> np.ndarray:
        """Gives the sample's clusters."""
        assert self.data.whole is not None
        X = self.data.samples.X
        return model.fit_parts(self.parts, self.data.whole.statistics, X).predict(X)

    def streaming(self) -> Streaming:
        sample = len(self.data.samples)
        limit = (
            "Every row is clustered. The starting centres, the choice of their number, the traits, "
            f"the figures and any medians that fill gaps come from samples, of about {sample:,}."
        )
        return self.stream.record(self.parts, sample, [limit] * (sample < self.data.n_rows))

    def assign(self, model: TableModel) -> tuple[np.ndarray, IO[bytes]]:
        """One more pass over the data: the clusters' sizes, and each row's cluster as CSV."""
        source, sizes = self.stream.source, np.zeros(model.estimator_.n_clusters_, int)
        if isinstance(source, ImageParts):
            found = source.each(partial(_of_images, model))
        else:
            found = source.each(partial(_of_table, model), "Assigning")
        file, done = temporary_file(), 0
        with disk_errors():
            for labels, filled, ids in found:
                sizes += np.bincount(labels, minlength=len(sizes))
                file.write(clusters_csv(labels, filled, ids, done) if len(filled) else b"")
                done += len(filled)
            file.flush()
        return sizes, file


def stream_unlabelled(
    stream: Stream, ignore: Sequence[str], read_options: dict[str, Any], kinds: Mapping[str, str]
) -> StreamedRows:
    kept: Kept[Any]
    if isinstance(source := stream.source, ImageParts):
        check_no_columns(stream.data, ignore)
        kept, name, head = keep_images(stream, source, None), str(stream.data), None
    else:
        for column in ignore:  # a wrong name must not wait for the file to be read
            find_column(column, source.head.frame.columns, source.head.source, "--ignore")
        census = partial(input_census, categories(source.head, kinds))
        kept = keep_table(stream, census, partial(_describe, ignore, kinds), _filled)
        name, head = source.head.source, source.head
    schema, survey = kept.layout.schema, kept.survey
    has_one_scale = head is None or schema.image_shape is not None
    share = ranked_rows(len(schema.inputs)) / survey.kept
    unpacked = partial(_unpacked, kept.packing, survey.dtype)
    drawn = partial(_drawn, () if has_one_scale else schema.used, share)
    found = kept.parts.changed(unpacked).each(drawn)
    statistics, X, y = reduce(_Drawn.merge, filter(None, found))
    samples = Samples(name, np.concatenate(X), np.concatenate(y))
    data = TrainingData(samples, schema, "clustering", has_one_scale, read_options, table=head)
    whole = Whole(statistics, count_targets(samples.y, "regression"), 0)
    data = replace(data, strays=tuple(survey.strays), censuses=survey.censuses, whole=whole)
    parts = kept.parts.cut(data.growth).changed(unpacked).changed(_unmarked)
    return StreamedRows(stream, data, parts)


def _filled(table: Table) -> Table:
    return without_empty_rows(table)[0]


def _describe(
    ignore: Sequence[str], kinds: Mapping[str, str], head: Table, censuses: Censuses
) -> _Layout:
    return _Layout(unlabelled_rows(head, ignore, {}, kinds, censuses).schema, head.line_of(0))


class _Drawn(NamedTuple):
    statistics: Statistics
    X: list[np.ndarray]
    y: list[np.ndarray]

    def merge(self, later: _Drawn) -> _Drawn:
        return _Drawn(self.statistics.merge(later.statistics), self.X + later.X, self.y + later.y)


def _drawn(columns: Sequence[Column], share: float, part: Block) -> _Drawn | None:
    if not len(part.X):
        return None
    chosen = are_drawn(part.y["line"], share)
    statistics = Statistics.of(part.X[:, : len(columns)], columns)
    return _Drawn(statistics, [part.X[chosen]], [part.y["target"][chosen]])


def _unpacked(packing: Packing, dtype: np.dtype, part: Block) -> Block:
    X = packing.rows(part.X, np.arange(len(part.X)))
    return part._replace(X=X.astype(dtype, copy=False))


def _unmarked(part: Block) -> Block:
    return Block(part.X, np.empty((len(part.X), 0)))


def _of_images(model: TableModel, images: Images) -> tuple[np.ndarray, np.ndarray, list]:
    return model.predict(images[0]), np.ones(len(images[0]), bool), []


def _of_table(model: TableModel, whole: Table) -> tuple[np.ndarray, np.ndarray, list]:
    table, filled = without_empty_rows(whole)
    X = code_table(table, model.schema.used, is_part=True).X
    labels = [model.predict(rows) for rows in np.array_split(X, model.growth) if len(rows)]
    return np.concatenate([np.empty(0, np.intp), *labels]), filled, id_columns(whole, model.schema)
