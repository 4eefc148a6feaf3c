"""The command line, one file a command: parse, call, print. `commands.py` gathers them.

A command imports its job only when it runs, so that `--help` is quick. `process.py` and
`stopping.py` run and end the process. `imports.py` and `rehearsal.py` make it start sooner.
"""

from keenfit.cli.process import run
lazy from keenfit.cli.commands import app


def main() -> None:
    run(lambda: app(prog_name="keenfit"))
