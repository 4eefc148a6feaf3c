"""What the results of `cluster` and `compress` share."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples
from keenfit.report import terminal, wording
from keenfit.report.figures import Exhibit
from keenfit.report.records import column_record, plain
from keenfit.report.results import Finding, Streaming
lazy from keenfit.report.page import render


@dataclass(frozen=True, eq=False, kw_only=True)
class Unsupervised(ABC):
    """A `model` of so many `rows`. They are `samples`, unless `streaming` left only a sample."""

    task: ClassVar[str]
    template: ClassVar[str]

    samples: Samples
    rows: int
    model: TableModel
    findings: list[Finding]
    seed: int
    streaming: Streaming | None = None

    @property
    def what_was_read(self) -> str:
        return wording.rows_on_one_scale(self.model.schema, self.rows)

    @property
    def how_streamed(self) -> str:
        return wording.how_streamed(self.streaming)

    @property
    @abstractmethod
    def verdict(self) -> str: ...

    def summary(self, files: dict[str, Path], seconds: float) -> str:
        command = shlex.join(["keenfit", "predict", str(files["model"]), self.samples.source])
        parts = [
            terminal.section("Data", [f"{self.samples.source}: {self.what_was_read}"]),
            terminal.section("Scale", [self.how_streamed]),
            terminal.notes(self.findings),
            terminal.section("Found", [self.verdict]),
            *self._sections(),
            terminal.closing(seconds, ", ".join(map(str, files.values())), command),
        ]
        return "\n".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        record = {
            "task": self.task,
            "rows": {"read": self.rows},
            "columns": list(map(column_record, self.model.schema.described)),
            **self._record(),
            "findings": list(map(asdict, self.findings)),
            "streaming": self.streaming and self.streaming._asdict(),
            "seed": self.seed,
        }
        return dict(plain(record))

    def write_page(self, file: BinaryIO) -> None:
        render(self.template, self._exhibits(), file, result=self)

    @abstractmethod
    def write_rows(self, file: BinaryIO) -> None:
        """As CSV, with a line for each row."""

    @abstractmethod
    def _sections(self) -> Iterable[str]: ...

    @abstractmethod
    def _record(self) -> dict[str, Any]: ...

    @abstractmethod
    def _exhibits(self) -> Iterable[Exhibit]: ...
