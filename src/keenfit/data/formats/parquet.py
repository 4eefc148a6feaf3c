"""Tables from Parquet: one file, or a folder of them such as Spark and Dask write."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from keenfit.compute.threads import spans
from keenfit.data.frames import untyped_table
from keenfit.data.memory import Budget
from keenfit.data.options import ReadOptions
from keenfit.data.plan import Plan
from keenfit.data.source import check_unchanged
from keenfit.data.table import Table
from keenfit.errors import InputError

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
_SAMPLE_ROWS = 1000


class _Rows(NamedTuple):
    """Some rows of one file. The folders above it, such as year=2024, give the `keys`."""

    file: Path | bytes
    name: str
    keys: dict[str, str | None]
    size: int  # of the file, in bytes
    start: int = 0
    stop: int = 0

    @contextmanager
    def scan(self) -> Iterator[pl.LazyFrame]:
        # Given a path and not an open file, Polars copies a whole row group for a few of its rows.
        with _reading(self.name), ExitStack() as stack:
            file: Any = self.file
            if isinstance(file, Path):
                check_unchanged(file := stack.enter_context(file.open("rb")), self.size, self.name)
            frame = pl.scan_parquet(file, hive_partitioning=False)
            names = frame.collect_schema().names() if self.keys else []
            keys = {key: value for key, value in self.keys.items() if key not in names}
            yield frame.with_columns(pl.lit(v, pl.String).alias(key) for key, v in keys.items())


@dataclass(frozen=True)
class ParquetPiece:
    runs: Sequence[_Rows]
    schema: dict[str, Any]  # which all the files fit
    source: str
    first_row: int = 1

    @property
    def rows(self) -> int:
        return sum(run.stop - run.start for run in self.runs)

    def read(self, dtypes: Any = None, lines: Any = None) -> Table:
        frame = pl.concat(map(self._frame, self.runs))
        rows = np.arange(len(frame)) + self.first_row
        how = {"format": "Parquet"}
        return replace(untyped_table(frame), source=self.source, how=how, lines=rows, unit="row")

    def _frame(self, run: _Rows) -> pl.DataFrame:
        with run.scan() as scan:
            frame = scan.slice(run.start, run.stop - run.start).collect()
            columns = ((name, frame.get_column(name), kind) for name, kind in self.schema.items())
            return pl.DataFrame(
                {n: c if c.dtype == kind else c.alias("").cast(kind) for n, c, kind in columns}
            )


def whole_parquet(files: Sequence[Path | bytes], source: str) -> ParquetPiece:
    """All the rows of one file, or of those in the folder `source`."""
    runs, empties = [], []
    for file in files:
        is_inside = isinstance(file, Path) and Path(source).is_dir()
        folders = Path(str(file)).relative_to(source).parts[:-1] if is_inside else ()
        pairs = (map(unquote, name.split("=", 1)) for name in folders if "=" in name)
        keys = {key: None if value == _NO_KEY else value for key, value in pairs}
        name = str(file) if is_inside else source
        with _reading(name):
            size = file.stat().st_size if isinstance(file, Path) else len(file)
        run = _Rows(file.absolute() if isinstance(file, Path) else file, name, keys, size)
        with run.scan() as scan:
            empty = pl.DataFrame(schema=scan.collect_schema())
            rows = scan.select(pl.len()).collect().item() if empty.width else 0
        if rows:
            runs.append(run._replace(stop=rows))
            empties.append(empty)
    if not runs:
        raise InputError(f"{source} has no rows of data. Check the file.")
    return ParquetPiece(runs, _shared_schema(runs, empties), source)


def _shared_schema(runs: list[_Rows], empties: list[pl.DataFrame]) -> dict[str, Any]:
    shared = empties[0]
    for run, empty in zip(runs, empties, strict=True):
        if odd := sorted(set(shared.columns) ^ set(empty.columns)):
            raise InputError(
                f"Only one of {runs[0].name} and {run.name} has the column {odd[0]!r}. Keep the "
                "files of one table in a folder of their own."
            )
        for name, kind in empty.schema.items():
            if not _are_alike(kind, known := shared.get_column(name).dtype):
                raise InputError(
                    f"In {run.name} the column {name!r} holds {kind}, but in the files before it, "
                    f"{known}. Write them all with one type."
                )
        if empty.schema != shared.schema:
            with _reading(run.name):
                shared = pl.concat([shared, empty], how="diagonal_relaxed")
    # Last, a folder's key or the index that pandas writes would be taken for the target.
    first = [n for n in shared.columns if n in runs[0].keys or n.startswith("__index_level_")]
    return dict.fromkeys(first) | dict(shared.schema)


def _are_alike(one: Any, other: Any) -> bool:
    are_numbers = one.is_numeric() and other.is_numeric()
    are_labels = all(kind in (pl.String, pl.Categorical, pl.Enum) for kind in (one, other))
    return are_numbers or are_labels or pl.Null in (one, other) or type(one) is type(other)


def parquet_pieces(
    whole: ParquetPiece, options: ReadOptions, budget: Budget
) -> tuple[list[ParquetPiece], Plan] | None:
    """None if the table is small enough to be read whole."""
    first, width = whole.runs[0], len(whole.schema)
    sample = replace(whole, runs=[first._replace(stop=min(first.stop, _SAMPLE_ROWS))]).read().frame
    row_bytes = sample.estimated_size() / len(sample)
    if not budget.streams(whole.rows * width, int(whole.rows * row_bytes), whole.rows):
        return None
    step = max(1, int(budget.part_rows(width, row_bytes)))
    runs: list[_Rows] = []
    pieces, row, held = [], 1, 0
    for run in whole.runs:
        for span in spans(run.stop, step):
            if held + span.stop - span.start > step:  # small files share a part
                pieces.append(replace(whole, runs=runs, first_row=row))
                runs, row, held = [], row + held, 0
            runs.append(run._replace(start=span.start, stop=span.stop))
            held += span.stop - span.start
    plan = Plan(options=options, names=dict(enumerate(sample.columns)))
    return [*pieces, replace(whole, runs=runs, first_row=row)], plan


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = re.sub(r"(?s)\n.*", "", str(error))
        raise InputError(
            f"{name} is a cut or damaged Parquet file ({reason}). Copy or write it again."
        ) from None
