"""`keenfit update`."""

from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Option

from keenfit.cli import options
from keenfit.cli.process import job, print_json, say
lazy from keenfit.cli.compiling import compile_notice
lazy from keenfit.data.memory import Budget
lazy from keenfit.report.update import update_record, update_summary
lazy from keenfit.study.update import Request
lazy from keenfit.study.update import update as run_update


@options.reads_tables()
def update(
    model: options.Model,
    data: options.Data,
    forgetting: Annotated[
        float,
        Option(metavar="F", help="First multiply the weight of earlier rows by this, in (0, 1]."),
    ] = 1.0,
    target: options.TrueValues = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the new model here, and keep the old.")
    ] = None,
    overwrite: options.Overwrite = False,
    again: Annotated[
        bool, Option("--again", help="Learn even rows that the model has learned before.")
    ] = False,
    split: Annotated[
        options.Part | None, Option(help="Which files of an IDX folder. Default: train.")
    ] = None,
    memory: options.Memory = None,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Score a saved model on new rows, then learn from them and replace its file."""
    start = perf_counter()
    with job():
        part = split and split.value
        request = Request(data, forgetting, again, part, target, reading, Budget.of(memory))
        with compile_notice():
            result = run_update(model, request, out, overwrite, _say_waiting)
        seconds = perf_counter() - start
        if json:
            print_json(update_record(result) | {"seconds": seconds})
        else:
            print(update_summary(result, seconds))


def _say_waiting() -> None:
    say("Waiting for another update of this model to finish.")
