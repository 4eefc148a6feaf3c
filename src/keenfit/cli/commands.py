"""The commands as one Typer app."""

from typing import Annotated

import typer

from keenfit import __version__
from keenfit.cli import cluster, compress, evaluate, fit, inspect, predict, rules, update

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(update.update)
app.command()(cluster.cluster)
app.command()(compress.compress)
app.command()(inspect.inspect)
app.command()(rules.rules)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"keenfit {__version__}")
        raise typer.Exit


@app.callback()
def _keenfit(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fit, test and use classical machine-learning models. Try: keenfit fit digits"""
