"""A study as one HTML file that needs no network."""

import warnings
from collections.abc import Iterable
from typing import Any, BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from keenfit import __version__
from keenfit.errors import InputError, KeenfitWarning
from keenfit.report import wording
from keenfit.report.figures import Exhibit, exhibits
from keenfit.report.results import FitResult


def write_page(result: FitResult, file: BinaryIO) -> None:
    render("fit.html", exhibits(result), file, result=result, wording=wording)


def render(template: str, shown: Iterable[Exhibit], file: BinaryIO, **values: Any) -> None:
    templates = Environment(
        loader=PackageLoader("keenfit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    figures = [_drawn(exhibit, number) for number, exhibit in enumerate(shown, 1)]
    page = templates.get_template(template).stream(
        **values,
        figures=figures,
        plotly=get_plotlyjs() if figures else "",
        version=__version__,
    )
    page.dump(file, "utf-8", errors="replace")  # a file's name need not be valid Unicode


def _drawn(exhibit: Exhibit, number: int) -> tuple[str, str]:
    """A figure's HTML and caption. One that the data does not allow must not cost the model."""
    try:
        with warnings.catch_warnings(action="ignore", category=KeenfitWarning):
            figure = exhibit.draw()
    except InputError as error:
        return "", f"A figure could not be drawn: {error}"
    html = figure.to_html(full_html=False, include_plotlyjs=False, div_id=f"figure-{number}")
    return html, exhibit.caption
