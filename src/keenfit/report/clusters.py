"""What `keenfit cluster` finds, and that as words, a record, a CSV file and a page."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from keenfit import plot
from keenfit.data.names import unique_names
from keenfit.models.table_model import TableModel
from keenfit.prepare.column import NUMBER
from keenfit.prepare.samples import Samples
from keenfit.prepare.schema import counted
from keenfit.report import terminal
from keenfit.report.figures import Exhibit
from keenfit.report.records import column_record, plain
from keenfit.report.results import Finding
from keenfit.report.text import inert
from keenfit.report.traits import Trait
from keenfit.report.wording import rows_on_one_scale

_LISTED_CLUSTERS, _LISTED_TRAITS = 12, 3  # in a terminal


@dataclass(frozen=True, eq=False)
class ClusterResult:
    samples: Samples
    filled: np.ndarray  # which of the file's rows are the samples: the others are empty
    ids: list[pl.Series]  # of all the file's rows
    model: TableModel
    encoded: np.ndarray  # the rows as they were clustered
    sizes: np.ndarray
    traits: list[list[Trait]]
    silhouette: float
    agreement: float | None  # with the images' own labels, as an adjusted Rand index
    findings: list[Finding]
    seed: int

    @property
    def what_was_read(self) -> str:
        return rows_on_one_scale(self.model.schema, len(self.samples))

    @property
    def verdict(self) -> str:
        curves, words = (
            getattr(self.model.estimator_, "curves_", None),
            counted(len(self.sizes), "cluster"),
        )
        if curves is None:
            words += ", as asked"
        elif len(curves["n_clusters"]) > 2:
            words += f", the best of 2 to {curves['n_clusters'][-1]}"
        words += "."
        if isfinite(self.silhouette):
            words += f" Silhouette {self.silhouette:.2f} (1 is far apart, 0 is overlapping)."
        if self.agreement is not None:
            words += f" Agreement with the labels {self.agreement:.2f} (adjusted Rand index)."
        return words

    def size_of(self, cluster: int) -> str:
        size = self.sizes[cluster]
        return f"{counted(size, 'row')} ({size / self.sizes.sum():.1%})"


def cluster_summary(result: ClusterResult, files: dict[str, Path], seconds: float) -> str:
    parts = [
        terminal.section("Data", [f"{result.samples.source}: {result.what_was_read}"]),
        terminal.notes(result.findings),
        terminal.section("Found", [result.verdict]),
    ]
    for cluster, traits in enumerate(result.traits[:_LISTED_CLUSTERS]):
        apart = ", ".join(map(str, traits[:_LISTED_TRAITS]))
        if not (apart or result.model.schema.image_shape):
            apart = "near the average in every column"
        parts.append(
            terminal.section(f"{cluster:5}", [result.size_of(cluster) + f": {apart}" * bool(apart)])
        )
    if len(result.sizes) > _LISTED_CLUSTERS:
        parts.append(terminal.section("", ["... (the report has all of them)"]))
    command = shlex.join(["keenfit", "predict", str(files["model"]), result.samples.source])
    parts.append(terminal.closing(seconds, ", ".join(map(str, files.values())), command))
    return "\n".join(filter(None, parts))


def cluster_record(result: ClusterResult) -> dict[str, Any]:
    estimator = result.model.estimator_
    clusters = [
        {"cluster": number, "rows": size, "traits": list(map(asdict, traits))}
        for number, (size, traits) in enumerate(zip(result.sizes, result.traits, strict=True))
    ]
    record = {
        "task": "clustering",
        "rows": {"read": len(result.samples)},
        "columns": list(map(column_record, result.model.schema.described)),
        "k": len(result.sizes),
        "has_clusters": getattr(estimator, "has_clusters_", None),
        "silhouette": result.silhouette,
        "inertia": estimator.inertia_,
        "adjusted_rand": result.agreement,
        "curves": getattr(estimator, "curves_", None),
        "clusters": clusters,
        "findings": list(map(asdict, result.findings)),
        "seed": result.seed,
    }
    return dict(plain(record))


def clusters_csv(result: ClusterResult) -> bytes:
    """A line for each row of the file, even an empty one, so that the two fit side by side."""
    labels = pl.Series(result.model.estimator_.labels_).clear(len(result.filled))
    labels.scatter(np.flatnonzero(result.filled), result.model.estimator_.labels_)
    names = unique_names(["row", "cluster", *(inert(ids.name) for ids in result.ids)])[2:]
    cells = ([cell and inert(cell) for cell in ids] for ids in result.ids)
    frame = pl.DataFrame(dict(zip(names, cells, strict=True)) | {"cluster": labels})
    return frame.with_row_index("row", 1).write_csv().encode()


def write_cluster_page(result: ClusterResult, file: BinaryIO) -> None:
    from keenfit.report.page import render

    render("clusters.html", _exhibits(result), file, result=result)


def _exhibits(result: ClusterResult) -> Iterator[Exhibit]:
    estimator, schema = result.model.estimator_, result.model.schema
    if schema.image_shape:
        yield Exhibit(
            partial(plot.prototypes, estimator, shape=schema.image_shape),
            "The mean image of each cluster. It is blurred where the cluster's images differ.",
        )
    names = None if result.model.encoder_ is None else result.model.encoder_.feature_names()
    draw = partial(plot.cluster_map, result.encoded, estimator.labels_, names=names)
    are_numbers = all(column.kind == NUMBER for column in schema.used)
    if len(schema.inputs) <= 2 and are_numbers and not np.isnan(result.samples.X).any():
        draw = partial(plot.cluster_map, result.samples.X, estimator.labels_, names=schema.inputs)
    yield Exhibit(
        draw,
        "Each dot is a row. With more than two columns the map is a shadow of the data, so "
        "clusters that overlap here may still be apart.",
    )
    if hasattr(estimator, "curves_"):
        yield Exhibit(
            partial(plot.cluster_count, estimator),
            "The silhouette is high when rows are much nearer their own cluster than the next. "
            "Inertia always falls; a sharp bend in it is a second opinion. Try a rival with --k.",
        )
