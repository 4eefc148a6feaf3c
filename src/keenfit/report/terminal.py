"""Results as plain text that fits one screen."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from keenfit.prepare.schema import counted
from keenfit.report import wording
from keenfit.report.results import Evaluation, Finding, FitResult
from keenfit.report.text import printable

WIDTH = 80
_MARGIN = 8
_EQUATION_LINES = 3


def fit_summary(result: FitResult) -> str:
    parts = [
        section("Data", [f"{result.samples.source}: {wording.what_was_read(result)}"]),
        notes(result.findings),
        section("Models", _ranking(result)),
        section("Model", _model(result)),
        section("Test", [*_scores(result.test), wording.how_tested(result)]),
    ]
    return "\n".join(filter(None, parts))


def fit_closing(result: FitResult, model_file: Path, report_file: Path, seconds: float) -> str:
    """What was written, and the next command."""
    schema, command = result.model.schema, ["keenfit", "predict", str(model_file)]
    if schema.image_shape:
        command.append(result.samples.source)
    elif len(schema.inputs) <= 3:
        for column, code in zip(schema.used, result.samples.X[0].tolist(), strict=True):
            command += ["--at", f"{column.name}={column.label(code)}"]
    else:
        command += [result.samples.source, "--out", str(model_file.with_name("predictions.csv"))]
    return closing(seconds, f"{model_file} and {report_file}", shlex.join(command))


def closing(seconds: float, files: str, command: str) -> str:
    """These lines are never wrapped: users copy them."""
    lines = {"Time": f"{seconds:.2f} s", "Wrote": files, "Next": command}
    return "\n".join(f"{title:{_MARGIN}}{printable(text)}" for title, text in lines.items())


def evaluation_summary(result: Evaluation, seconds: float) -> str:
    samples = result.scored.samples
    parts = [
        section("Data", [f"{samples.source}: {counted(len(samples), 'row')}"]),
        notes(result.findings),
        section("Score", _scores(result.scored.scores)),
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


def _ranking(result: FitResult) -> Iterator[str]:
    heads, rows = wording.ranking_table(result)
    if not rows:
        return
    yield f"{wording.how_ranked(result)}:"
    width = max(len(name) for name, _, _ in rows)
    for name, figures, won in [("", heads, False), *rows]:
        yield f"{'*' if won else ' '} {name:{width}}" + "".join(f"{cell:>11}" for cell in figures)


def _model(result: FitResult) -> Iterator[str]:
    yield wording.what_won(result)
    if equation := result.equation():
        lines = _wrap(" ".join(equation.split()))
        yield from lines[:_EQUATION_LINES]
        if len(lines) > _EQUATION_LINES:
            yield "... (the report has all of it)"


def _scores(scores: dict[str, float]) -> Iterator[str]:
    shown = wording.shown_scores(scores)
    if "correct" in scores:
        yield f"{scores['correct']}/{scores['total']} correct ({shown.pop('accuracy')})"
    yield "   ".join(f"{name} {value}" for name, value in shown.items())
