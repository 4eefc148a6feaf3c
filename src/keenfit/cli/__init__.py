"""The command line, one file a command: parse, call, print. `commands` gathers them.

A command imports its job only when it runs, so that `--help` is quick. `options` and `unsupervised`
have what commands share. `process` and `stopping` run and end the process. `imports` and
`rehearsal` make it start sooner, and `compiling` explains a slow start.
"""

from keenfit.cli.process import run
lazy from keenfit.cli.commands import app


def main() -> None:
    run(lambda: app(prog_name="keenfit"))
