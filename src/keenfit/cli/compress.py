"""`keenfit compress`."""

from time import perf_counter
from typing import Annotated

from typer import Option

from keenfit.cli import options
from keenfit.cli.fit import parse_setting
from keenfit.cli.process import job, print_json
from keenfit.study.outputs import CODES_FILE, MODEL_FILE, REPORT_FILE, check_folder

_FILES = {"codes": CODES_FILE, "model": MODEL_FILE, "report": REPORT_FILE}


@options.reads_tables()
def compress(
    data: options.Data,
    codes: Annotated[
        int | None,
        Option(
            metavar="N", min=1, help="Numbers a row. Default: an eighth of the inputs, 2 to 32."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="The net's setting, as noise=0.2; repeatable."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Leave out this column: a name or number; repeatable."),
    ] = None,
    kinds: options.Kinds = None,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides the starting weights.")] = 0,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Squeeze each row into a few codes with an autoencoder, and find unusual rows."""
    start = perf_counter()
    with job():
        given = dict(map(parse_setting, settings or ())) | (
            {"n_components": codes} if codes else {}
        )
        if out is not None:
            check_folder(out.expanduser(), overwrite, tuple(_FILES.values()))
        from keenfit.cli.compiling import compile_notice
        from keenfit.report.compression import compression_record, compression_summary
        from keenfit.study.compress import compress as run_job
        from keenfit.study.compress import write_compression

        with compile_notice():
            result = run_job(data, given, ignore or (), seed, reading, options.parse_kinds(kinds))
            folder = write_compression(result, out, overwrite)
        files = {role: folder / name for role, name in _FILES.items()}
        seconds = perf_counter() - start
        if json:
            names = {role: str(path) for role, path in files.items()}
            print_json(compression_record(result) | {"seconds": seconds, "files": names})
        else:
            print(compression_summary(result, files, seconds))
