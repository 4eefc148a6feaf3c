"""Predictions that come in batches, as CSV and JSON. Nothing goes out until all are ready."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np

from keenfit.compute.rows.spill import disk_errors, spill_folder
from keenfit.report.predictions import Predictions, predictions_csv
from keenfit.report.records import plain
from keenfit.report.results import Finding

_HELD = 1 << 22  # bytes of a text that stay in memory; a longer one waits on disk
_CSV = ("csv",)


class Rendered(NamedTuple):
    """A batch's lines of CSV, and the items of each list in JSON by its keys."""

    rows: int
    header: bytes
    classes: Any
    texts: dict[tuple[str, ...], bytes]


class PredictionWriter:
    """`shown_as` is the key in JSON of the columns that tell the rows apart."""

    def __init__(self, csv: bool, screen: bool, json: bool, shown_as: str) -> None:
        self.render: Callable[[Predictions], Rendered] = partial(
            _render, csv, screen, json, shown_as
        )
        self.rows, self._classes = 0, None
        self._texts: dict[tuple[str, ...], IO[bytes]] = {}

    def add(self, batch: Rendered) -> None:
        with disk_errors():
            for keys, text in batch.texts.items():
                if not self.rows:
                    self._texts[keys] = SpooledTemporaryFile(_HELD, dir=spill_folder())  # noqa: SIM115
                    start = batch.header if keys == _CSV else b""
                else:
                    start = b"" if keys == _CSV else b", "
                self._texts[keys].writelines([start, text])
                self._texts[keys].flush()
        self.rows, self._classes = self.rows + batch.rows, batch.classes

    def clear(self) -> None:
        for text in self._texts.values():
            with suppress(OSError):  # a full disk has been reported already
                text.close()
        self.rows, self._texts = 0, {}

    def write_csv(self, out: IO[bytes]) -> None:
        out.writelines(_blocks(self._texts[_CSV]))

    def write_json(self, out: IO[bytes], counts: dict[str, int], findings: list[Finding]) -> None:
        record: dict[str, Any] = {"rows": {"read": self.rows, **counts}}
        for keys, text in self._texts.items():
            if keys != _CSV:
                (record.setdefault(keys[0], {}) if keys[1:] else record)[keys[-1]] = text
        if self._classes is not None:
            record["classes"] = plain(self._classes)
        record["findings"] = plain([asdict(finding) for finding in findings])
        out.writelines(_json(record, "\n"))
        out.write(b"\n")


def _render(csv: bool, screen: bool, as_json: bool, shown_as: str, found: Predictions) -> Rendered:
    header, texts = b"", {}
    if as_json:
        lists: dict[tuple[str, ...], np.ndarray | None] = {
            ("predictions",): found.predicted,
            **{(shown_as, name): values for name, values in found.shown.items()},
            ("probabilities",): found.chances,
            ("intervals",): found.bounds,
        }
        texts = {keys: _items(values) for keys, values in lists.items() if values is not None}
    if csv:
        header, texts[_CSV] = predictions_csv(found, screen)
    return Rendered(len(found.predicted), header, found.classes, texts)


def _items(values: np.ndarray) -> bytes:
    is_plain = values.dtype.kind in "biuf" and np.isfinite(values).all()
    return json.dumps(values.tolist() if is_plain else plain(values), allow_nan=False)[
        1:-1
    ].encode()


def _json(value: Any, newline: str) -> Iterator[bytes]:
    if isinstance(value, dict):
        for place, (key, item) in enumerate(value.items()):
            yield f"{',' if place else '{'}{newline}  {json.dumps(key)}: ".encode()
            yield from _json(item, f"{newline}  ")
        yield f"{newline}}}".encode()
    elif isinstance(value, SpooledTemporaryFile):
        yield from chain([b"["], _blocks(value), [b"]"])
    else:
        yield json.dumps(value, indent=2, allow_nan=False).replace("\n", newline).encode()


def _blocks(text: IO[bytes]) -> Iterator[bytes]:
    """Small ones: of a large write to a pipe that closes, the rest is lost without an error."""
    text.seek(0)
    return iter(partial(text.read, io.DEFAULT_BUFFER_SIZE), b"")
