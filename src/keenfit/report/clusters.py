"""What `keenfit cluster` finds, and that as words, a record, a CSV file and a page."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from math import isfinite
from typing import IO, Any, BinaryIO

import numpy as np
import polars as pl

from keenfit import plot
from keenfit.data.columns.names import unique_names
from keenfit.prepare.column import NUMBER
from keenfit.prepare.schema import counted
from keenfit.report import terminal
from keenfit.report.figures import Exhibit
from keenfit.report.text import inert
from keenfit.report.traits import Trait
from keenfit.report.unsupervised import Unsupervised

_LISTED_CLUSTERS, _LISTED_TRAITS = 12, 3  # in a terminal


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterResult(Unsupervised):
    task, template = "clustering", "clusters.html"

    encoded: np.ndarray  # the samples as they were clustered
    labels: np.ndarray  # of the samples
    csv: IO[bytes]  # which is closed once it is written
    sizes: np.ndarray
    traits: list[list[Trait]]
    silhouette: float
    agreement: float | None  # with the images' own labels, as an adjusted Rand index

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

    def write_rows(self, file: BinaryIO) -> None:
        with self.csv:
            self.csv.seek(0)
            shutil.copyfileobj(self.csv, file)

    def _sections(self) -> Iterator[str]:
        for cluster, traits in enumerate(self.traits[:_LISTED_CLUSTERS]):
            apart = ", ".join(map(str, traits[:_LISTED_TRAITS]))
            if not (apart or self.model.schema.image_shape):
                apart = "near the average in every column"
            words = self.size_of(cluster) + f": {apart}" * bool(apart)
            yield terminal.section(f"{cluster:5}", [words])
        if len(self.sizes) > _LISTED_CLUSTERS:
            yield terminal.section("", ["... (the report has all of them)"])

    def _record(self) -> dict[str, Any]:
        estimator = self.model.estimator_
        clusters = [
            {"cluster": number, "rows": size, "traits": list(map(asdict, traits))}
            for number, (size, traits) in enumerate(zip(self.sizes, self.traits, strict=True))
        ]
        return {
            "k": len(self.sizes),
            "has_clusters": getattr(estimator, "has_clusters_", None),
            "silhouette": self.silhouette,
            "inertia": estimator.inertia_,
            "adjusted_rand": self.agreement,
            "curves": getattr(estimator, "curves_", None),
            "clusters": clusters,
        }

    def _exhibits(self) -> Iterator[Exhibit]:
        estimator, schema = self.model.estimator_, self.model.schema
        if schema.image_shape:
            yield Exhibit(
                partial(plot.prototypes, estimator, shape=schema.image_shape),
                "The mean image of each cluster. It is blurred where the cluster's images differ.",
            )
        names = None if self.model.encoder_ is None else self.model.encoder_.feature_names()
        draw = partial(plot.cluster_map, self.encoded, self.labels, names=names)
        are_numbers = all(column.kind == NUMBER for column in schema.used)
        if len(schema.inputs) <= 2 and are_numbers and not np.isnan(self.samples.X).any():
            draw = partial(plot.cluster_map, self.samples.X, self.labels, names=schema.inputs)
        yield Exhibit(
            draw,
            "Each dot is a row. With more than two columns the map is a shadow of the data, so "
            "clusters that overlap here may still be apart.",
        )
        if hasattr(estimator, "curves_"):
            yield Exhibit(
                partial(plot.cluster_count, estimator),
                "The silhouette is high when rows are much nearer their own cluster than the next. "
                "Inertia always falls; a sharp bend in it is a second opinion. Try a rival with "
                "--k.",
            )


def clusters_csv(
    labels: np.ndarray, filled: np.ndarray, ids: Sequence[pl.Series], done: int = 0
) -> bytes:
    """A line for each row of the file, even an empty one, so that the two fit side by side.

    `labels` are of the `filled` rows, and `done` rows came before these.
    """
    clusters = pl.Series(labels).clear(len(filled)).scatter(np.flatnonzero(filled), labels)
    names = unique_names(["row", "cluster", *(inert(each.name) for each in ids)])[2:]
    cells = (pl.Series([cell and inert(cell) for cell in each], dtype=pl.String) for each in ids)
    columns = {"row": np.arange(len(filled)) + done + 1, **dict(zip(names, cells, strict=True))}
    frame = pl.DataFrame(columns | {"cluster": clusters})
    return frame.write_csv(include_header=not done).encode()
