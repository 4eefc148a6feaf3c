"""The parts of a study that only the page has room for."""

import platform
import re
from importlib.metadata import version

from keenfit import __version__
from keenfit.report.results import FitResult
from keenfit.report.wording import figure

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "polars")
_MOST_COLUMNS = 4  # beside each of the worst rows
_LONGEST_CELL, _LONGEST_EQUATION = 60, 200_000  # letters


def equation(result: FitResult) -> str | None:
    """A long one has a line for each term. Thousands of pixels' terms tell a reader nothing."""
    text = None if result.model.schema.image_shape else result.equation()
    if text is None or len(text) <= 120:
        return text
    if len(text) > _LONGEST_EQUATION:
        text = f"{text[:_LONGEST_EQUATION].rpartition(' ')[0]} ... (--json has all of it)"
    return re.sub(r" ([-+] [\d.e+-]+\*)", r"\n  \1", text)


def worst_rows(result: FitResult) -> tuple[list[str], list[list[str]]]:
    """The heads and the cells of a table."""
    schema, worst = result.model.schema, result.insights.worst
    names = [] if schema.image_shape else [*(result.insights.importances or schema.inputs)]
    places = [schema.inputs.index(name) for name in names[:_MOST_COLUMNS]]
    columns, has_ids = schema.used, any(miss.id for miss in worst)
    heads = ["row", *["id"] * has_ids, str(schema.target), "predicted", *names[:_MOST_COLUMNS]]
    rows = [
        [
            str(miss.row),
            *[miss.id or ""] * has_ids,
            *(
                figure("mae", y) if isinstance(y, float) else str(y)
                for y in (miss.true, miss.predicted)
            ),
            *(columns[j].label(miss.codes[j]) for j in places),
        ]
        for miss in worst
    ]
    return heads, [[cell[:_LONGEST_CELL] for cell in row] for row in rows]


def versions() -> str:
    ours = [f"keenfit {__version__}", f"Python {platform.python_version()}"]
    return ", ".join([*ours, *(f"{name} {version(name)}" for name in _LIBRARIES)])
