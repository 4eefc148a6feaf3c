"""`keenfit compress`."""

from typing import Annotated, Any

from typer import Option

from keenfit.cli import options
from keenfit.cli.fit import parse_setting
from keenfit.cli.unsupervised import Ignore, run_and_print
lazy from keenfit.study.compress import compress as run_job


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
    ignore: Ignore = None,
    kinds: options.Kinds = None,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides the starting weights.")] = 0,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Squeeze each row into a few codes with an autoencoder, and find unusual rows."""

    def run() -> Any:
        given = dict(map(parse_setting, settings or ()))
        given |= {"n_components": codes} if codes else {}
        return run_job(data, given, ignore or (), seed, reading, options.parse_kinds(kinds))

    run_and_print(run, "codes", out, overwrite, json)
