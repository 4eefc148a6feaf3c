"""A study as one HTML file that needs no network."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from keenfit import __version__
from keenfit.errors import InputError, KeenfitWarning
from keenfit.report import details, wording
from keenfit.report.figures import Exhibit, exhibits
from keenfit.report.results import FitResult

_PIECE = 2**16  # characters
_TEMPLATES = Environment(
    loader=PackageLoader("keenfit.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(result: FitResult, file: BinaryIO) -> None:
    render("fit.html", exhibits(result), file, result=result, wording=wording, details=details)


def notebook_view(result: FitResult) -> str:
    """The verdict, the findings and the ranking, with no script."""
    return _TEMPLATES.get_template("notebook.html").render(result=result, wording=wording)


def drawn_figures(result: FitResult) -> list[Any]:
    """Those of the page's figures that the data allows."""
    figures = []
    for exhibit in exhibits(result):
        with suppress(InputError):
            figures.append(_draw(exhibit))
    return figures


def render(template: str, shown: Iterable[Exhibit], file: BinaryIO, **values: Any) -> None:
    figures = [_drawn(exhibit, number) for number, exhibit in enumerate(shown, 1)]
    page = _TEMPLATES.get_template(template).stream(
        **values,
        figures=figures,
        plotly=_plotly_pieces() if figures else None,
        version=__version__,
    )
    page.dump(file, "utf-8", errors="replace")  # a file's name need not be valid Unicode


def _plotly_pieces() -> Iterator[str]:
    """Whole, the script would be copied twice on its way to the file, at 20 MB a copy."""
    script = get_plotlyjs()
    for start in range(0, len(script), _PIECE):
        yield script[start : start + _PIECE]


def _draw(exhibit: Exhibit) -> Any:
    with warnings.catch_warnings(action="ignore", category=KeenfitWarning):
        return exhibit.draw()


def _drawn(exhibit: Exhibit, number: int) -> tuple[str, str]:
    """A figure's HTML and caption. One that the data does not allow must not cost the model."""
    try:
        figure = _draw(exhibit)
    except InputError as error:
        return "", f"A figure could not be drawn: {error}"
    html = figure.to_html(full_html=False, include_plotlyjs=False, div_id=f"figure-{number}")
    return html, exhibit.caption
