"""`keenfit cluster`."""

from typing import Annotated, Any

from typer import Option

from keenfit.cli import options
from keenfit.cli.unsupervised import Ignore, run_and_print
lazy from keenfit.study.cluster import cluster as run_job
lazy from keenfit.study.scheduling import on_scheduler


@options.reads_tables()
def cluster(
    data: options.Data,
    k: Annotated[
        int | None,
        Option("--k", "-k", metavar="N", min=1, help="How many. Default: the best silhouette."),
    ] = None,
    ignore: Ignore = None,
    kinds: options.Kinds = None,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides the starting centres.")] = 0,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Group similar rows, and say what sets each group apart."""

    def run() -> Any:
        with on_scheduler(scheduler, memory):
            return run_job(data, k, ignore or (), seed, reading, options.parse_kinds(kinds), memory)

    run_and_print(run, "clusters", out, overwrite, json)
