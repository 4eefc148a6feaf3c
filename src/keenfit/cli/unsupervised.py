"""What `keenfit cluster` and `keenfit compress` share."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Option

from keenfit.cli.process import job, print_json
from keenfit.study.outputs import check_folder, unsupervised_files, write_unsupervised
lazy from keenfit.cli.compiling import compile_notice
lazy from keenfit.report.unsupervised import Unsupervised

Ignore = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Leave out this column: a name or number; repeatable."),
]


def run_and_print(
    run: Callable[[], Unsupervised], rows: str, out: Path | None, overwrite: bool, json: bool
) -> None:
    """`rows` is what the file with a line for each row holds, and so is called."""
    start = perf_counter()
    with job():
        check_folder(out, overwrite, unsupervised_files(rows).values())
        with compile_notice():
            result = run()
            files = write_unsupervised(result, rows, out, overwrite)
        seconds = perf_counter() - start
        if json:
            names = {role: str(path) for role, path in files.items()}
            print_json(result.to_dict() | {"seconds": seconds, "files": names})
        else:
            print(result.summary(files, seconds))
