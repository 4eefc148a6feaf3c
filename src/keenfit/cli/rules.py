"""`keenfit rules`."""

from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Argument, Option

from keenfit.cli import options
from keenfit.cli.process import job, print_json
from keenfit.errors import InputError
from keenfit.report.text import printable
from keenfit.study.outputs import REPORT_FILE, check_folder, write_folder
lazy from keenfit.cli.compiling import compile_notice
lazy from keenfit.report.rules import rules_record, rules_summary, write_rules
lazy from keenfit.report.terminal import section
lazy from keenfit.study.rules import Request, study_rules

_FILES = ("rules.csv", REPORT_FILE)


@options.reads_tables(without=("decimal", "dates", "missing"))
def rules(
    baskets: Annotated[
        str,
        Argument(metavar="BASKETS", help="A basket on each line, or a table of order and item."),
    ],
    support: Annotated[
        str | None,
        Option(
            "--support",
            "--min-support",
            metavar="SIZE",
            help="Baskets that a rule needs: 20, 0.01 or 1%. Default: chosen from the data.",
        ),
    ] = None,
    confidence: Annotated[
        str | None,
        Option(
            "--confidence",
            "--min-confidence",
            metavar="SHARE",
            help="How often a rule must hold: 0.8 or 80%. Default: 0.5, or less if need be.",
        ),
    ] = None,
    max_length: Annotated[
        int | None, Option(metavar="N", min=2, help="The most items in a rule, on both sides.")
    ] = None,
    consequent: Annotated[
        list[str] | None, Option(metavar="ITEM,...", help="Only the rules that lead to this.")
    ] = None,
    given: Annotated[
        list[str] | None,
        Option(metavar="ITEM,...", help="Say what else a basket with these is likely to hold."),
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many rules to show.")] = 10,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where to write. Default: a new folder, or none with --given."),
    ] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    form: Annotated[
        str | None, Option(metavar="KIND", help="lines, long or one-hot. Default: from the file.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="ORDER,ITEM", help="The two columns of a long table.")
    ] = None,
    *,
    reading: options.Reading,
) -> None:
    """Find which items go together, and write the rules with a report."""
    start = perf_counter()
    with job():
        limits = _amount("--support", support, counts=True), _amount("--confidence", confidence)
        if given and (consequent or max_length):
            raise InputError("--given goes with neither --consequent nor --max-length. Drop one.")
        if out is not None:
            _check_out(out.expanduser(), Path(baskets).expanduser(), overwrite)
        elif not given:
            check_folder(None, overwrite)
        request = Request(*limits, max_length, consequent or (), given or (), top)
        reading |= {"form": form, "columns": tuple(columns.split(",")) if columns else None}
        with compile_notice():
            result = study_rules(baskets, request, reading)
        files = {}
        if out is not None or not given:
            write = partial(write_rules, result, _FILES)
            folder = write_folder(write, _FILES, baskets, out, overwrite)
            files = {"rules": str(folder / _FILES[0]), "report": str(folder / _FILES[1])}
        seconds = perf_counter() - start
        if json:
            print_json(rules_record(result) | {"seconds": seconds, "files": files})
            return
        print(rules_summary(result), section("Time", [f"{seconds:.2f} s"]), sep="\n")
        if files:
            print(f"Wrote   {printable(' and '.join(files.values()))}")


def _check_out(out: Path, source: Path, overwrite: bool) -> None:
    for path in (out / name for name in _FILES):
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"{path} is the input of this command. Choose another --out.")
    check_folder(out, overwrite, _FILES)


def _amount(option: str, text: str | None, counts: bool = False) -> float | None:
    """A share, a percentage or, where `counts` are allowed, a whole number.

    >>> [_amount("--support", text, counts=True) for text in ("20", "0.07", "7%", "1", "1.0")]
    [20, 0.07, 0.07, 1, 1.0]
    """
    if text is None:
        return None
    try:
        if counts and text.isdecimal() and int(text):
            return int(text)
        share = float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
        if 0 < share <= 1 or (share == 0 and not counts):
            return share
    except ValueError:
        pass
    forms = "a share such as 0.25 or 25%" + ", or a number of baskets such as 20" * counts
    raise InputError(f"{option} takes {forms}, not {text!r}.")
