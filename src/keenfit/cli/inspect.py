"""`keenfit inspect`."""

from keenfit.cli import options
from keenfit.cli.process import job, print_json
lazy from keenfit.data.memory import Budget
lazy from keenfit.report.inspection import inspection_record, inspection_summary
lazy from keenfit.study.inspect import inspect as run_inspection


@options.reads_tables()
def inspect(
    data: options.Data,
    kinds: options.Kinds = None,
    memory: options.Memory = None,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Show how a file is read, and what each column holds."""
    with job():
        found = run_inspection(data, reading, options.parse_kinds(kinds), Budget.of(memory))
        if json:
            print_json(inspection_record(found))
        else:
            print(inspection_summary(found))
