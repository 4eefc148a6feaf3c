"""What `keenfit compress` finds, and that as words, a record, a CSV file and a page."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from keenfit import plot
from keenfit.prepare.schema import counted
from keenfit.report import terminal
from keenfit.report.figures import Exhibit
from keenfit.report.unsupervised import Unsupervised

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


@dataclass(frozen=True, eq=False, kw_only=True)
class Compression(Unsupervised):
    task, template = "compression", "compression.html"

    codes: np.ndarray
    errors: np.ndarray
    kept: float  # the share of the variance that is rebuilt
    kept_by_pca: float
    misfits: list[Misfit]

    @property
    def verdict(self) -> str:
        inputs = counted(self.model.estimator_.n_features_in_, "input")
        return (
            f"{counted(self.codes.shape[1], 'code')} for {inputs}, with {self.kept:.1%} of these "
            f"rows' variance kept. PCA would keep about {self.kept_by_pca:.0%}."
        )

    def write_rows(self, file: BinaryIO) -> None:
        columns = {f"code_{j}": code for j, code in enumerate(self.codes.T, 1)}
        frame = pl.DataFrame(columns | {"error": self.errors}).cast(pl.Float32)
        file.write(frame.with_row_index("row", 1).write_csv().encode())

    def _sections(self) -> Iterator[str]:
        yield terminal.section("Worst", map(str, self.misfits[:_LISTED]))

    def _record(self) -> dict[str, Any]:
        return {
            "inputs": self.model.estimator_.n_features_in_,
            "codes": self.codes.shape[1],
            "error": self.errors.mean(),
            "variance_kept": self.kept,
            "variance_kept_by_pca": self.kept_by_pca,
            "worst": list(map(asdict, self.misfits)),
        }

    def _exhibits(self) -> Iterator[Exhibit]:
        net, schema, X = self.model.estimator_, self.model.schema, self.samples.X
        if shape := schema.image_shape:
            yield Exhibit(
                partial(plot.reconstructions, net, X, shape=shape),
                "What the codes cannot hold is blurred or lost. Keep more with --codes.",
            )
            yield Exhibit(
                partial(plot.reconstructions, net, X, shape=shape, worst=True),
                "These are the least like the rest: unusual, damaged, or not of this kind at all.",
            )
        labels = self.samples.y if schema.target else None
        yield Exhibit(
            partial(plot.code_map, self.codes, labels, class_names=schema.class_names),
            "Each dot is a row, and rows with close codes are alike."
            + " The net never saw the labels." * (labels is not None),
        )
