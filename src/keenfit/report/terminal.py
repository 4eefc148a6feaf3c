"""Results as plain text that fits one screen."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from keenfit.data.source import STANDARD_INPUT, STANDARD_INPUT_NAME
from keenfit.prepare.schema import counted
from keenfit.report import wording
from keenfit.report.results import Evaluation, Finding, FitResult, Scored
from keenfit.report.text import printable

WIDTH = 80
_MARGIN = 8
_EQUATION_LINES, _NOTE_LINES = 2, 12


def fit_summary(result: FitResult) -> str:
    parts = [
        section("Data", [f"{result.samples.source}: {wording.what_was_read(result)}"]),
        section("Scale", [wording.how_streamed(result.streaming)]),
        _first_notes(result.findings),
        section("Models", _ranking(result)),
        section("Model", _model(result)),
        section("Test", _test(result)),
    ]
    return "\n".join(filter(None, parts))


def fit_closing(result: FitResult, model_file: Path, report_file: Path, seconds: float) -> str:
    """What was written, and the next command."""
    schema, command = result.model.schema, ["keenfit", "predict", str(model_file)]
    source = (
        STANDARD_INPUT if result.samples.source == STANDARD_INPUT_NAME else result.samples.source
    )
    if schema.image_shape:
        command.append(source)
    elif len(schema.inputs) <= 3:
        for column, code in zip(schema.used, result.samples.X[0].tolist(), strict=True):
            command += ["--at", f"{column.name}={column.label(code)}"]
    else:
        command += [source, "--out", str(model_file.with_name("predictions.csv"))]
    return closing(seconds, f"{model_file} and {report_file}", shlex.join(command))


def closing(seconds: float, files: str, command: str) -> str:
    return unwrapped({"Time": f"{seconds:.2f} s", "Wrote": files, "Next": command})


def unwrapped(lines: dict[str, str]) -> str:
    """Lines that users copy, by their titles."""
    return "\n".join(f"{title:{_MARGIN}}{printable(text)}" for title, text in lines.items())


def evaluation_summary(result: Evaluation, seconds: float) -> str:
    source, rows = result.scored.samples.source, int(result.scored.scores["total"])
    parts = [
        section("Data", [f"{source}: {counted(rows, 'row')}"]),
        notes(result.findings),
        section("Score", score_lines(result.scored)),
        section("Time", [f"{seconds:.2f} s"]),
    ]
    return "\n".join(filter(None, parts))


def section(title: str, paragraphs: Iterable[str]) -> str:
    lines = [line for paragraph in paragraphs for line in _wrap(paragraph)]
    return "\n".join(f"{'' if i else title:{_MARGIN}}{line}" for i, line in enumerate(lines))


def _wrap(text: str) -> list[str]:
    width = WIDTH - _MARGIN
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)


def notes(findings: list[Finding]) -> str:
    return "\n".join(section("Note", [finding.message]) for finding in findings)


def _first_notes(findings: list[Finding]) -> str:
    """As many as leave room for the rest of the summary. They come in order of weight."""
    lines = accumulate(len(_wrap(finding.message)) for finding in findings)
    shown = max(1, sum(total <= _NOTE_LINES for total in lines))
    rest = ", ".join(dict.fromkeys(finding.code for finding in findings[shown:]))
    more = section("Note", [f"The report also has: {rest}."] * bool(rest))
    return "\n".join(filter(None, [notes(findings[:shown]), more]))


def _ranking(result: FitResult) -> Iterator[str]:
    heads, rows = wording.ranking_table(result)
    if not rows:
        return
    yield f"{wording.how_ranked(result)}:"
    widths = [
        2 + max(map(len, cells)) for cells in zip(heads, *(r.figures for r in rows), strict=True)
    ]
    key = "(= cannot be told from *)" * any(row.mark == "=" for row in rows)
    room = min(max(len(key), *(len(row.name) for row in rows)), WIDTH - _MARGIN - 2 - sum(widths))
    for mark, name, figures, _ in [("", key, heads, ""), *rows]:
        name = name if len(name) <= room else f"{name[: room - 3]}..."
        yield f"{mark:2}{name:{room}}" + "".join(map(str.rjust, figures, widths))


def _model(result: FitResult) -> Iterator[str]:
    yield wording.what_won(result)
    if equation := result.equation():
        lines = _wrap(" ".join(equation.split()))
        yield from (
            lines if len(lines) <= _EQUATION_LINES else [lines[0], "... (the report has all of it)"]
        )


def _test(result: FitResult) -> Iterator[str]:
    if result.tested:
        yield from score_lines(result.tested)
    yield wording.how_tested(result)
    yield wording.how_it_looks_forward(result)


def score_lines(scored: Scored) -> Iterator[str]:
    """The score in the target's units with its interval, and then the others."""
    scores, shown = scored.scores, wording.with_intervals(scored)
    for name, value, interval in shown[:1]:
        first = f"{name} {value}"
        if "correct" in scores:
            first = f"{scores['correct']}/{scores['total']} correct ({value})"
        yield first + f", 95% interval {interval}" * bool(interval)
    yield "   ".join(f"{name} {value}" for name, value, _ in shown[1:])
