"""A file or folder as a table in parts. If it fits in memory, it is one part."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl

from keenfit.data.formats.parquet import ParquetPiece, parquet_pieces, whole_parquet
from keenfit.data.memory import Budget
from keenfit.data.options import ReadOptions
from keenfit.data.parts import TableParts
from keenfit.data.passes import mapper_for
from keenfit.data.plan import Piece, Plan
from keenfit.data.reading import is_delimited, is_parquet, is_text, parse_table
from keenfit.data.source import (
    FilePath,
    is_seekable,
    opened,
    parquet_files,
    scratch_file,
    source_name,
)
from keenfit.data.text.cutting import NotPlain
from keenfit.data.text.decoding import as_utf8, write_as_utf8
from keenfit.data.text.pieces import read_head, text_pieces
from keenfit.errors import InputError

_Pieces = tuple[Sequence[Piece], Plan, Path]  # with the file that they are read from
_START = 1 << 16  # bytes that show a file's format


@contextmanager
def table_parts(path: FilePath, options: ReadOptions, budget: Budget) -> Iterator[TableParts]:
    """What cannot be read from the middle is first copied to a file that lasts until the end."""
    source = source_name(path)
    with ExitStack() as scratch:
        if files := parquet_files(path):
            yield _of_parquet(whole_parquet(files, source), options, budget)
        elif isinstance(found := _content_or_file(path, budget, scratch), bytes):
            yield TableParts.of(parse_table(found, source, options))
        else:
            yield _of_file(found, source, options, budget, scratch)


def _content_or_file(path: FilePath, budget: Budget, scratch: ExitStack) -> bytes | Path:
    small = budget.surely_whole
    with opened(path) as stream:
        if is_seekable(path, stream):
            return Path(path).expanduser()
        chunks, size = [], 0
        while size <= small and (chunk := stream.read(1 << 20)):
            chunks.append(chunk)
            size += len(chunk)
        if size <= small:
            return b"".join(chunks)
        with scratch_file(scratch) as (copy, file):
            file.writelines(chunks)
            chunks.clear()
            shutil.copyfileobj(stream, file, 1 << 20)
    return copy


def _of_file(
    path: Path, source: str, options: ReadOptions, budget: Budget, scratch: ExitStack
) -> TableParts:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(_START)
    if is_parquet(start):
        return _of_parquet(whole_parquet([path], source), options, budget)
    may_stream = size > budget.surely_whole and is_text(start)
    if may_stream and (found := _text_pieces(path, source, options, budget, scratch)):
        pieces, plan, plain = found
        return TableParts.guessed(pieces, plan, mapper_for(budget, [plain]))
    if size and not budget.holds(2 * size):
        raise InputError(
            f"{source} is too large for the memory allowed ({budget.total / 1e6:,.0f}MB), and "
            "only delimited text, Parquet and IDX are read in parts. Save or unpack it as one of "
            "those, or raise --memory."
        )
    return TableParts.of(parse_table(path.read_bytes(), source, options))


def _text_pieces(
    path: Path, source: str, options: ReadOptions, budget: Budget, scratch: ExitStack
) -> _Pieces | None:
    def pieces(plain: Path, encoding: str) -> _Pieces | None:
        with plain.open("rb") as file:
            head = read_head(file, options.skip_rows or 0)
        if not head or not is_delimited(as_utf8(head, None, source)[0], options):
            return None
        found = text_pieces(plain, head, source, encoding, options, budget)
        return found and (*found, plain)

    if (options.encoding or "utf8").lower().replace("-", "") == "utf8":
        with suppress(NotPlain):
            return pieces(path, options.encoding or "utf-8")
    with path.open("rb") as original, scratch_file(scratch) as (copy, file):
        encoding = write_as_utf8(original, file, options.encoding, source)
    return pieces(copy, encoding)


def _of_parquet(whole: ParquetPiece, options: ReadOptions, budget: Budget) -> TableParts:
    if not (found := parquet_pieces(whole, options, budget)):
        return TableParts.of(whole.read().typed(options))
    pieces, plan = found
    files = [run.file for run in whole.runs if isinstance(run.file, Path)]
    parts = TableParts.guessed(pieces, plan, mapper_for(budget, files))
    if pl.String not in parts.plan.raw(pieces[0]).frame.dtypes:  # so there is nothing to judge
        parts.counts = [piece.rows for piece in pieces]
    return parts
