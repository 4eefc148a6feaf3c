"""The whole job of `keenfit cluster`: read, scale, cluster, describe."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.errors import InputError, KeenfitWarning
from keenfit.evaluate.metrics.clustering import adjusted_rand_score, silhouette_score
from keenfit.models.cluster.kmeans import KMeans
from keenfit.models.table_model import TableModel
from keenfit.prepare.schema import counted
from keenfit.report.clusters import ClusterResult, clusters_csv
from keenfit.report.results import Finding
from keenfit.study.profiles import traits
from keenfit.study.reading.reading_notes import about_reading
from keenfit.study.reading.sources import as_dataset, open_table
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.reading.unlabelled_data import (
    id_columns,
    read_unlabelled_data,
    unlabelled_model,
    unlabelled_rows,
    without_empty_rows,
)
from keenfit.study.streaming.opening import Stream, open_rows
lazy from keenfit.study.streaming.clusters import StreamedRows, stream_unlabelled

_SCORED_ROWS = 2000
_TINY_SHARE = 0.005


def cluster(
    data: Any,
    k: int | None,
    ignore: Sequence[str],
    seed: int,
    read_options: dict[str, Any],
    kinds: Mapping[str, str],
    memory: str | None = None,
) -> ClusterResult:
    """Put the rows of `data` in `k` clusters, or in the number that suits them best."""
    with open_rows(data, read_options | {"keep_empty_rows": True}, memory) as opened:
        if isinstance(opened, Stream):
            rows: Any = stream_unlabelled(opened, ignore, read_options, kinds)
        else:
            rows = _read(opened, ignore, read_options, kinds)
        return _clustered(rows, k, seed, read_options)


class _InMemory(NamedTuple):
    """`data` has the `filled` rows of the file. `ids` are of all of them."""

    data: TrainingData
    filled: np.ndarray
    ids: list[pl.Series]

    def fit(self, model: TableModel) -> np.ndarray:
        return model.fit(self.data.samples.X, None).estimator_.labels_

    def assign(self, model: TableModel) -> tuple[np.ndarray, IO[bytes]]:
        labels, k = model.estimator_.labels_, model.estimator_.n_clusters_
        return np.bincount(labels, minlength=k), BytesIO(
            clusters_csv(labels, self.filled, self.ids)
        )

    def streaming(self) -> None:
        return None


def _read(
    data: Any, ignore: Sequence[str], read_options: dict[str, Any], kinds: Mapping[str, str]
) -> _InMemory:
    if as_dataset(data):
        training = read_unlabelled_data(data, ignore, read_options, kinds)
        return _InMemory(training, np.ones(len(training.samples), bool), [])
    whole = open_table(data, read_options | {"keep_empty_rows": True})
    table, filled = without_empty_rows(whole)
    training = unlabelled_rows(table if filled.any() else whole, ignore, read_options, kinds)
    return _InMemory(training, filled, id_columns(whole, training.schema))


def _clustered(
    rows: _InMemory | StreamedRows, k: int | None, seed: int, read_options: dict[str, Any]
) -> ClusterResult:
    data = rows.data
    samples, schema = data.samples, data.schema
    if k is not None and k > data.n_rows:
        raise InputError(f"--k is {k}, but {samples.source} has {counted(data.n_rows, 'row')}.")
    model = unlabelled_model(KMeans(k or "auto", random_state=seed), data, read_options)
    with warnings.catch_warnings(action="ignore", category=KeenfitWarning):  # see `_findings`
        labels = rows.fit(model)
    (sizes, csv), encoded = rows.assign(model), model.encode(samples.X)
    if not sizes.all():
        csv.close()
        raise InputError(
            f"--k is {k}, but {samples.source} has only "
            f"{counted(int(np.count_nonzero(sizes)), 'distinct row')}. Ask for fewer clusters."
        )
    described = [] if schema.image_shape else traits(samples.X, schema.used, labels)
    return ClusterResult(
        samples=samples,
        rows=data.n_rows,
        model=model,
        encoded=encoded,
        labels=labels,
        csv=csv,
        sizes=sizes,
        traits=described + [[] for _ in sizes[len(described) :]],
        silhouette=_silhouette(model.estimator_, encoded, labels, seed),
        agreement=adjusted_rand_score(samples.y, labels) if schema.target else None,
        findings=[*about_reading(data), *_findings(model.estimator_, sizes)],
        seed=seed,
        streaming=rows.streaming(),
    )


def _silhouette(model: KMeans, rows: np.ndarray, labels: np.ndarray, seed: int) -> float:
    if hasattr(model, "curves_"):
        return model.curves_["silhouette"][model.n_clusters_ - 1]
    picks = np.random.default_rng(seed).permutation(len(rows))[:_SCORED_ROWS]
    if not 1 < len(set(labels[picks])) < len(picks):
        return np.nan
    return silhouette_score(rows[picks], labels[picks])


def _findings(model: KMeans, sizes: np.ndarray) -> Iterator[Finding]:
    if not getattr(model, "has_clusters_", True):
        yield Finding(
            "no-clusters",
            "The rows form no distinct clusters: they do not fall into groups with thin ground "
            "between them. Read these as slices of one cloud, and choose their number with --k.",
        )
    if sizes.min() < _TINY_SHARE * min(sizes.sum(), 4 * sizes.mean()):
        yield Finding(
            "tiny-cluster",
            f"Cluster {sizes.argmin()} has only {counted(sizes.min(), 'row')}. Such rows are often "
            "errors or outliers: look at them, and if so remove them and run again.",
        )
    if not model.converged_:
        yield Finding(
            "not-converged",
            f"Some rows were still changing cluster after {model.n_iter_} steps, as they do when "
            "clusters have no clear edges.",
        )
