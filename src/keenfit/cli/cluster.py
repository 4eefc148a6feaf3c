"""`keenfit cluster`."""

from time import perf_counter
from typing import Annotated

from typer import Option

from keenfit.cli import options
from keenfit.cli.process import job, print_json
from keenfit.study.outputs import CLUSTERS_FILE, MODEL_FILE, REPORT_FILE, check_folder

_FILES = {"clusters": CLUSTERS_FILE, "model": MODEL_FILE, "report": REPORT_FILE}


@options.reads_tables()
def cluster(
    data: options.Data,
    k: Annotated[
        int | None,
        Option("--k", "-k", metavar="N", min=1, help="How many. Default: the best silhouette."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Leave out this column: a name or number; repeatable."),
    ] = None,
    kinds: options.Kinds = None,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides the starting centres.")] = 0,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Group similar rows, and say what sets each group apart."""
    start = perf_counter()
    with job():
        if out is not None:
            check_folder(out.expanduser(), overwrite, tuple(_FILES.values()))
        from keenfit.cli.compiling import compile_notice
        from keenfit.report.clusters import cluster_record, cluster_summary
        from keenfit.study.cluster import cluster as run_job
        from keenfit.study.cluster import write_clusters

        with compile_notice():
            result = run_job(data, k, ignore or (), seed, reading, options.parse_kinds(kinds))
            folder = write_clusters(result, out, overwrite)
        files = {role: folder / name for role, name in _FILES.items()}
        seconds = perf_counter() - start
        if json:
            names = {role: str(path) for role, path in files.items()}
            print_json(cluster_record(result) | {"seconds": seconds, "files": names})
        else:
            print(cluster_summary(result, files, seconds))
