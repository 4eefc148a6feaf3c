"""`keenfit predict`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keenfit.cli import options
from keenfit.cli.process import job, say
from keenfit.compute.disk.files import replacing
from keenfit.data.source import parquet_files
from keenfit.errors import InputError
from keenfit.study.outputs import check_file
lazy from keenfit.cli.compiling import compile_notice
lazy from keenfit.data.memory import Budget
lazy from keenfit.report.prediction_writer import PredictionWriter
lazy from keenfit.study.pictures import named_pictures, predict_pictures
lazy from keenfit.study.predict import predict_at, predict_data
lazy from keenfit.study.scheduling import on_scheduler

_DATA_HELP = f"{options.DATA_HELP} Or a picture, or a folder of them."


@options.reads_tables()
def predict(
    model: options.Model,
    data: Annotated[str | None, Argument(metavar="[DATA]", help=_DATA_HELP)] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="NAME=V,V,...", help="Typed values instead of DATA; once for each input."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the CSV here instead of printing it.")
    ] = None,
    split: options.Split = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Give a saved model's prediction for each row, as CSV."""
    with job(), ExitStack() as finally_:
        if (data is None) == (not at):
            raise InputError("Give either DATA or typed values, such as --at temp=5,10,15.")
        if out is not None:
            out = out.expanduser()
            _check_out(out, [model, *([Path(data)] if data else [])])
        budget, is_printed = Budget.of(memory), out is None
        screen = is_printed and sys.stdout.isatty()
        writer = PredictionWriter(not (json and is_printed), screen, json, "at" if at else "ids")
        finally_.callback(writer.clear)
        with compile_notice(), on_scheduler(scheduler, memory):
            if data is None or (pictures := named_pictures(data)):
                found = predict_at(model, at) if at else predict_pictures(model, pictures)
                writer.add(writer.render(found))
                counts, findings = found.counts, found.findings
            else:
                part = split and split.value
                counts, findings = predict_data(model, data, part, reading, budget, writer)
        for finding in findings:
            say(f"Note: {finding.message}")
        if out is not None:
            with replacing(out) as file:
                writer.write_csv(file)
            say(f"Wrote {writer.rows:,} predictions to {out}.")
        if json:
            writer.write_json(sys.stdout.buffer, counts, findings)
        elif is_printed:
            writer.write_csv(sys.stdout.buffer)


def _check_out(out: Path, sources: list[Path]) -> None:
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, not {out}.")
    if out.exists() and not out.is_file():
        return
    check_file(out)
    if not out.exists():
        return
    for source in (source.expanduser() for source in sources):
        inputs = [*source.iterdir(), *parquet_files(source)] if source.is_dir() else [source]
        if any(out.samefile(path) for path in inputs if path.is_file() and _is_read(path, source)):
            raise InputError(f"--out {out} is an input of this command. Choose another file.")


def _is_read(path: Path, source: Path) -> bool:
    """In a folder of IDX files or of a model, only a CSV file is sure to be no input."""
    return path == source or path.suffix != ".csv"
