"""Ridge's equations (A + l2 F^2) x = b, where A is a Gram matrix and F is diagonal.

Cholesky's factorisation does not mind the columns' units, and float64 serves while it finds the
matrix well conditioned. Otherwise A is summed again and eliminated in double-double.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from keenfit.compute.exact.elimination import Elimination
from keenfit.compute.exact.extended import Extended
from keenfit.models.linear.least_squares.conditioned import Cholesky

_CONDITION = 1e4  # for each column: the greatest 1-norm condition number that float64 is given
_RESOLUTION = 1e-25  # of A's diagonal: the least pivot that double-double gives six digits of
_BAND = 1e8  # the ratio of the penalties that one spectrum serves, to 12 digits


class Spectrum(NamedTuple):
    """The inverse at the i-th of some penalties is `basis.T @ diag(gains[i]) @ basis`."""

    places: np.ndarray  # of those penalties, among all that were asked for
    basis: np.ndarray
    gains: np.ndarray
    solutions: np.ndarray  # (penalties, outputs, size)


def solutions_of(spectra: list[Spectrum]) -> np.ndarray:
    """Shape (penalties, outputs, size), in the order in which the penalties were given."""
    places, _, _, solutions = zip(*spectra, strict=True)
    return np.concatenate(solutions)[np.concatenate(places).argsort()]


class System(NamedTuple):
    matrix: np.ndarray  # A
    sides: np.ndarray  # b, a row for each output
    factors: np.ndarray  # the diagonal of F
    exact: Callable[[], Extended]  # A, bordered by b below and to the right
    known: dict[bytes, list[Spectrum]]  # by penalties: the scores and the path both ask for them
    few: int = 0  # up to this many penalties get a factorisation each, in place of a spectrum

    def cholesky(self, l2: float) -> Cholesky | None:
        """Of A + l2 F^2, if float64 can be trusted."""
        diagonal = self.matrix.diagonal() + self._penalties(l2)
        return Cholesky.of(self.matrix, diagonal, _CONDITION * len(diagonal))

    def is_conditioned(self, l2s: np.ndarray) -> bool:
        """Whether float64 can be trusted at all these penalties."""
        return bool(self._short_ways(l2s) or self.cholesky(l2s.min()))

    def solve(self, l2: float) -> np.ndarray | Extended:
        """x, a row for each output, in as many digits as it took."""
        if (found := self.cholesky(l2)) is None:
            size = len(self.factors)
            return self._eliminated(l2).express(size + np.arange(len(self.sides)))
        return found.solve(self.sides)

    def spectra(self, l2s: np.ndarray) -> list[Spectrum]:
        if not self._short_ways(l2s) and (key := l2s.tobytes()) not in self.known:
            self.known[key] = list(self._spectra(l2s))
        return self._short_ways(l2s) or self.known[l2s.tobytes()]

    def _short_ways(self, l2s: np.ndarray) -> list[Spectrum]:
        """Empty unless float64 proves enough."""
        if (key := b"short" + l2s.tobytes()) not in self.known:
            way = self._one_by_one if len(l2s) <= self.few else self._own_spectrum
            self.known[key] = way(l2s)
        return self.known[key]

    def _one_by_one(self, l2s: np.ndarray) -> list[Spectrum]:
        spectra, gains = [], np.ones((1, len(self.factors)))
        for place, l2 in enumerate(l2s):
            if (found := self.cholesky(l2)) is None:
                return []
            solutions = found.solve(self.sides)[None]
            spectra.append(Spectrum(np.array([place]), found.inverse_root(), gains, solutions))
        return spectra

    def _own_spectrum(self, l2s: np.ndarray) -> list[Spectrum]:
        """A's own eigenvalues serve if F is the identity, and they prove to be of like size."""
        if not (self.factors == 1).all():
            return []
        values, vectors = np.linalg.eigh(self.matrix)
        if (values[0] + l2s.min()) * _CONDITION <= values[-1]:
            return []
        gains = 1 / (values + l2s[:, None])
        solutions = (gains[:, None] * (self.sides @ vectors)) @ vectors.T
        return [Spectrum(np.arange(len(l2s)), vectors.T, gains, solutions)]

    def _spectra(self, l2s: np.ndarray) -> Iterator[Spectrum]:
        """The inverses for many penalties from one factorisation, or a few if they range widely.

        The eigenvalues of A itself would drown its small columns. So take T with
        T (A + c F^2) T' = I at a central penalty c, and those of T F^2 T', which are below 1 / c.
        """
        places = np.argsort(l2s)
        while len(places):
            count = np.searchsorted(l2s[places], _BAND * l2s[places[0]], side="right")
            band, places = places[:count], places[count:]
            central = np.sqrt(l2s[band[0]]) * np.sqrt(l2s[band[-1]])
            root, sides = self._whitened(central, l2s[band[0]])
            values, vectors = np.linalg.eigh((weighted := root * self.factors) @ weighted.T)
            gains = 1 / (1 + np.outer(l2s[band] - central, values))
            basis = vectors.T @ root
            yield Spectrum(band, basis, gains, (gains[:, None] * (sides @ vectors)) @ basis)

    def _whitened(self, central: float, least: float) -> tuple[np.ndarray, np.ndarray]:
        """T, and b T'."""
        if self.cholesky(least) and (found := self.cholesky(central)):
            root = found.inverse_root()
            return root, self.sides @ root.T
        size, elimination = len(self.factors), self._eliminated(central)
        pivots = elimination.remainders.rounded[:size]
        inverse = np.eye(size) - elimination.express(np.arange(size)).rounded
        sides = elimination.multipliers(size + np.arange(len(self.sides))).rounded
        return inverse / np.sqrt(pivots)[:, None], sides * np.sqrt(pivots)

    def _penalties(self, l2: float) -> np.ndarray:
        """A penalty of 0 is taken as the limit of small ones."""
        squares = self.factors**2
        if l2 == 0:
            ratios = self.matrix.diagonal() / squares
            l2 = 1e-22 * np.min(ratios, where=ratios > 0, initial=ratios.max() or 1.0)
        return np.maximum(l2 * squares, 1e-300)

    def _eliminated(self, l2: float) -> Elimination:
        """Where A is singular and the penalty is lost in its rounding, the penalty is raised."""
        size, least = len(self.factors), _RESOLUTION * np.abs(self.matrix.diagonal())

        def with_penalties(penalties: np.ndarray) -> Elimination:
            bordered, diagonal = self.exact().pairs.copy(), np.diag_indices(size)
            bordered[diagonal] = (Extended(bordered[diagonal]) + penalties).pairs
            return Elimination.of(Extended(bordered), np.zeros(size))

        elimination = with_penalties(penalties := self._penalties(l2))
        if (elimination.remainders.rounded[:size] > least).all():
            return elimination
        return with_penalties(np.maximum(penalties, least))
