"""The whole job of `keenfit cluster`: read, scale, cluster, describe."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keenfit.errors import InputError, KeenfitWarning
from keenfit.evaluate.clustering import adjusted_rand_score, silhouette_score
from keenfit.models.cluster.kmeans import KMeans
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.column import ID
from keenfit.prepare.schema import counted
from keenfit.report.clusters import ClusterResult, clusters_csv, write_cluster_page
from keenfit.report.results import Finding
from keenfit.store.model_file import save
from keenfit.study.images import look_of
from keenfit.study.outputs import CLUSTERS_FILE, MODEL_FILE, REPORT_FILE, write_folder
from keenfit.study.profiles import traits
from keenfit.study.reading_notes import about_reading
from keenfit.study.sources import as_dataset, open_table
from keenfit.study.training_data import TrainingData
from keenfit.study.unlabelled_data import read_unlabelled_data, unlabelled_rows

_SCORED_ROWS = 2000
_TINY_SHARE = 0.005


def cluster(
    data: Any,
    k: int | None,
    ignore: Sequence[str],
    seed: int,
    read_options: dict[str, Any],
    kinds: Mapping[str, str],
) -> ClusterResult:
    """Put the rows of `data` in `k` clusters, or in the number that suits them best."""
    training, filled, ids = _read(data, ignore, read_options, kinds)
    samples, schema = training.samples, training.schema
    if k is not None and k > len(samples):
        raise InputError(f"--k is {k}, but {samples.source} has {counted(len(samples), 'row')}.")
    encoder = None if training.has_one_scale else CodeEncoder(schema.used)
    model = TableModel(KMeans(k or "auto", random_state=seed), schema, encoder, read_options)
    with warnings.catch_warnings(action="ignore", category=KeenfitWarning):  # see `_findings`
        model.fit(samples.X, None)
    model.look, labels = look_of(training), model.estimator_.labels_
    sizes, rows = (
        np.bincount(labels, minlength=model.estimator_.n_clusters_),
        model.encode(samples.X),
    )
    if not sizes.all():
        raise InputError(
            f"--k is {k}, but {samples.source} has only "
            f"{counted(len(set(labels)), 'distinct row')}. Ask for fewer clusters."
        )
    described: list[list[Any]] = [[] for _ in sizes]
    if not schema.image_shape:
        described = traits(samples.X, schema.used, labels)
    return ClusterResult(
        samples=samples,
        filled=filled,
        ids=ids,
        model=model,
        encoded=rows,
        sizes=sizes,
        traits=described,
        silhouette=_silhouette(model.estimator_, rows, seed),
        agreement=adjusted_rand_score(samples.y, labels) if schema.target else None,
        findings=[*about_reading(training), *_findings(model.estimator_, sizes)],
        seed=seed,
    )


def _read(
    data: Any, ignore: Sequence[str], read_options: dict[str, Any], kinds: Mapping[str, str]
) -> tuple[TrainingData, np.ndarray, list[pl.Series]]:
    """The rows that hold something, which of all the rows those are, and the columns of ids."""
    if as_dataset(data):
        training = read_unlabelled_data(data, ignore, read_options, kinds)
        return training, np.ones(len(training.samples), bool), []
    whole = table = open_table(data, read_options | {"keep_empty_rows": True})
    empty = whole.frame.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
    if empty.any() and not empty.all():
        table = replace(
            whole,
            frame=whole.frame.filter(~empty),
            lines=None if whole.lines is None else whole.lines[~empty],
            written={name: cells.filter(~empty) for name, cells in whole.written.items()},
        )
    training = unlabelled_rows(table, ignore, read_options, kinds)
    names = [column.name for column in training.schema.columns if column.kind == ID]
    return training, ~empty, [whole.text(name).alias(name) for name in names]


def write_clusters(result: ClusterResult, out: Path | None, overwrite: bool) -> Path:
    def write(folder: Path) -> None:
        save(result.model, folder / MODEL_FILE)
        (folder / CLUSTERS_FILE).write_bytes(clusters_csv(result))
        with (folder / REPORT_FILE).open("wb") as file:
            write_cluster_page(result, file)

    names = MODEL_FILE, REPORT_FILE, CLUSTERS_FILE
    return write_folder(write, names, result.samples.source, out, overwrite)


def _silhouette(model: KMeans, rows: np.ndarray, seed: int) -> float:
    if hasattr(model, "curves_"):
        return model.curves_["silhouette"][model.n_clusters_ - 1]
    picks = np.random.default_rng(seed).permutation(len(rows))[:_SCORED_ROWS]
    if not 1 < len(set(model.labels_[picks])) < len(picks):
        return np.nan
    return silhouette_score(rows[picks], model.labels_[picks])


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
