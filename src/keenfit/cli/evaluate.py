"""`keenfit evaluate`."""

from time import perf_counter

from keenfit.cli import options
from keenfit.cli.process import job, print_json
lazy from keenfit.cli.compiling import compile_notice
lazy from keenfit.data.memory import Budget
lazy from keenfit.report.records import evaluation_record
lazy from keenfit.report.terminal import evaluation_summary
lazy from keenfit.study.evaluate import evaluate as run_evaluation
lazy from keenfit.study.scheduling import on_scheduler


@options.reads_tables()
def evaluate(
    model: options.Model,
    data: options.Data,
    target: options.TrueValues = None,
    split: options.Split = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Score a saved model on rows whose target is known."""
    start = perf_counter()
    with job():
        with compile_notice(), on_scheduler(scheduler, memory):
            part = split and split.value
            result = run_evaluation(model, data, part, target, reading, Budget.of(memory))
        seconds = perf_counter() - start
        if json:
            print_json(evaluation_record(result) | {"seconds": seconds})
        else:
            print(evaluation_summary(result, seconds))
