"""What `keenfit compress` finds, and that as words, a record, a CSV file and a page."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from keenfit import plot
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples
from keenfit.prepare.schema import counted
from keenfit.report import terminal
from keenfit.report.figures import Exhibit
from keenfit.report.records import column_record, plain
from keenfit.report.results import Finding
from keenfit.report.wording import rows_on_one_scale

_LISTED = 3  # misfits, in a terminal


@dataclass(frozen=True)
class Misfit:
    """A row that is rebuilt badly, counted from 1. In a table, also its most unusual feature."""

    row: int
    error: float
    feature: str | None = None
    given: float | None = None
    rebuilt: float | None = None

    @property
    def values(self) -> tuple[str, str]:
        given, rebuilt = (f"{round(x or 0, 9) + 0.0:,.6g}" for x in (self.given, self.rebuilt))
        return given, rebuilt

    def __str__(self) -> str:
        why = ": {} is {}, but rebuilt as {}".format(self.feature, *self.values)
        return f"row {self.row:,}{why if self.feature else ''}"


@dataclass(frozen=True, eq=False)
class Compression:
    samples: Samples
    model: TableModel
    codes: np.ndarray
    errors: np.ndarray
    kept: float  # the share of the variance that is rebuilt
    kept_by_pca: float
    misfits: list[Misfit]
    findings: list[Finding]
    seed: int

    @property
    def what_was_read(self) -> str:
        return rows_on_one_scale(self.model.schema, len(self.samples))

    @property
    def verdict(self) -> str:
        inputs = counted(self.model.estimator_.n_features_in_, "input")
        return (
            f"{counted(self.codes.shape[1], 'code')} for {inputs}, with {self.kept:.1%} of these "
            f"rows' variance kept. PCA would keep about {self.kept_by_pca:.0%}."
        )


def compression_summary(result: Compression, files: dict[str, Path], seconds: float) -> str:
    command = shlex.join(["keenfit", "predict", str(files["model"]), result.samples.source])
    parts = [
        terminal.section("Data", [f"{result.samples.source}: {result.what_was_read}"]),
        terminal.notes(result.findings),
        terminal.section("Found", [result.verdict]),
        terminal.section("Worst", map(str, result.misfits[:_LISTED])),
        terminal.closing(seconds, ", ".join(map(str, files.values())), command),
    ]
    return "\n".join(filter(None, parts))


def compression_record(result: Compression) -> dict[str, Any]:
    record = {
        "task": "compression",
        "rows": {"read": len(result.samples)},
        "columns": list(map(column_record, result.model.schema.described)),
        "inputs": result.model.estimator_.n_features_in_,
        "codes": result.codes.shape[1],
        "error": result.errors.mean(),
        "variance_kept": result.kept,
        "variance_kept_by_pca": result.kept_by_pca,
        "worst": list(map(asdict, result.misfits)),
        "findings": list(map(asdict, result.findings)),
        "seed": result.seed,
    }
    return dict(plain(record))


def codes_csv(result: Compression) -> bytes:
    columns = {f"code_{j}": code for j, code in enumerate(result.codes.T, 1)}
    frame = pl.DataFrame(columns | {"error": result.errors}).cast(pl.Float32)
    return frame.with_row_index("row", 1).write_csv().encode()


def write_compression_page(result: Compression, file: BinaryIO) -> None:
    from keenfit.report.page import render

    render("compression.html", _exhibits(result), file, result=result)


def _exhibits(result: Compression) -> Iterator[Exhibit]:
    net, schema, X = result.model.estimator_, result.model.schema, result.samples.X
    if shape := schema.image_shape:
        yield Exhibit(
            partial(plot.reconstructions, net, X, shape=shape),
            "What the codes cannot hold is blurred or lost. Keep more with --codes.",
        )
        yield Exhibit(
            partial(plot.reconstructions, net, X, shape=shape, worst=True),
            "These are the least like the rest: unusual, damaged, or not of this kind at all.",
        )
    labels = result.samples.y if schema.target else None
    yield Exhibit(
        partial(plot.code_map, result.codes, labels, class_names=schema.class_names),
        "Each dot is a row, and rows with close codes are alike."
        + " The net never saw the labels." * (labels is not None),
    )
