"""What `fit` gives."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from keenfit.data.source import FilePath
from keenfit.errors import KeenfitWarning
from keenfit.report.records import fit_record
from keenfit.report.results import FitResult
from keenfit.report.terminal import fit_summary
from keenfit.study.outputs import write_outputs
from keenfit.study.reading.sources import is_path
from keenfit.study.saved import reader_for
lazy from keenfit.report.page import drawn_figures, notebook_view


class Study(FitResult):
    """The result of `fit`: its `model`, `winner`, `ranking`, `test` scores and `findings`.

    It prints as the command's summary, and in a notebook it shows as the top of the report.

    >>> from keenfit import fit
    >>> study = fit("digits", model="centroid")
    >>> study.winner, study.test["total"], study.to_dict()["task"]
    ('centroid', 359, 'classification')
    """

    def predict(self, X: Any) -> np.ndarray:
        """For a frame, an array, or a file that is read as `keenfit predict` reads it."""
        if is_path(X):
            X, _, notes = reader_for(self.model, {}).rows(X)
            for note in notes:
                warnings.warn(note.message, KeenfitWarning, stacklevel=2)
        return self.model.predict(X)

    def to_dict(self) -> dict[str, Any]:
        """What `keenfit fit --json` prints."""
        return fit_record(self)

    def figures(self) -> list[Any]:
        """The report's figures, in its order."""
        return drawn_figures(self)

    def save(self, folder: FilePath | None = None, *, overwrite: bool = False) -> Path:
        """Write `model.keenfit` and `report.html`, by default into a new folder, and name that."""
        return write_outputs(self, folder, overwrite)

    def __repr__(self) -> str:
        return fit_summary(self)

    def _repr_html_(self) -> str:
        return notebook_view(self)
