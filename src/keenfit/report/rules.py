"""Rules for the terminal, as JSON, as CSV and as a page."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from keenfit import plot
from keenfit.compute.disk.files import replacing
from keenfit.report.figures import Exhibit
from keenfit.report.records import plain
from keenfit.report.rules_result import RulesResult
from keenfit.report.terminal import notes, section
from keenfit.report.text import inert
lazy from keenfit.report.page import render


def rules_summary(result: RulesResult) -> str:
    parts = [
        section("Data", [f"{result.source}: {result.what_was_read()}"]),
        section("Rules", [result.what_was_found()]),
        notes(result.findings),
        *(section(f"{rank:>6}.", [text]) for rank, text in enumerate(result.sentences(), 1)),
    ]
    return "\n".join(filter(None, parts))


def rules_record(result: RulesResult) -> dict[str, Any]:
    record = {
        "baskets": result.baskets,
        "items": len(result.items),
        "given": result.given,
        "min_count": result.min_count,
        "min_support": result.min_count and result.min_count / result.baskets,
        "min_confidence": result.min_confidence,
        "rules_found": len(result.rules),
        "rules": result.shown.to_dicts(),
        "findings": [asdict(finding) for finding in result.findings],
    }
    return dict(plain(record))


def write_rules(result: RulesResult, names: tuple[str, str], folder: Path) -> None:
    """The CSV file and the page."""
    sides = (_cells(result.rules[side]) for side in ("antecedents", "consequents"))
    with replacing(folder / names[0]) as file:
        result.rules.with_columns(sides).write_csv(file)
    with replacing(folder / names[1]) as file:
        render("rules.html", _exhibits(result), file, result=result, table=names[0])


def _cells(lists: pl.Series) -> pl.Series:
    """Each list as a line of CSV in itself, so that an item may hold a comma."""
    item = pl.element().cast(pl.String)
    quoted = pl.format('"{}"', item.str.replace_all('"', '""', literal=True))
    spelling = pl.when(item.str.contains('[,"]')).then(quoted).otherwise(item)
    cells = lists.list.eval(spelling).list.join(", ")
    risky = cells.filter(cells.str.contains(r"^[\W_]")).unique()
    return cells.replace(risky, pl.Series([inert(cell) for cell in risky], dtype=pl.String))


def _exhibits(result: RulesResult) -> Iterator[Exhibit]:
    if len(result.rules):
        yield Exhibit(
            partial(plot.rules, result.rules),
            "Each dot is a rule: point at it to read it. Rules to the right rest on more baskets, "
            "higher ones hold more often, and darker ones are further from what chance would give.",
        )
