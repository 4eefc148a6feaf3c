"""`keenfit inspect`."""

from keenfit.cli import options
from keenfit.cli.process import job, print_json


def inspect(
    data: options.Data,
    kinds: options.Kinds = None,
    json: options.Json = False,
    header: options.Header = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip_rows: options.SkipRows = None,
    sheet: options.Sheet = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
) -> None:
    """Show how a file is read, and what each column holds."""
    with job():
        from keenfit.report.inspection import inspection_record, inspection_summary
        from keenfit.study.inspect import inspect as run_inspection

        reading = options.read_options(
            header, delimiter, decimal, encoding, skip_rows, sheet, dates, missing
        )
        found = run_inspection(data, reading, options.parse_kinds(kinds))
        if json:
            print_json(inspection_record(found))
        else:
            print(inspection_summary(found))
