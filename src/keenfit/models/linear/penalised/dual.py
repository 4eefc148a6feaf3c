"""Ridge with an unknown for each row: (K + c r r' + l2 I) a = t, and then v = E'a / f.

E = Z / f are the columns in the units that share one penalty, and K = E E'. Centring leaves K
singular along the roots r of the rows' shares. The term c r r' fills that gap, and does not change
a, since t has no part along r.
"""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments
from keenfit.compute.threads import ordered_map
from keenfit.models.linear.penalised.columns import Columns
from keenfit.models.linear.penalised.systems import System, solutions_of

_FEW = 4  # penalties: an eigendecomposition costs about six inverses


class Dual(NamedTuple):
    system: System
    E: Columns
    factors: np.ndarray

    @classmethod
    def of(cls, Z: Columns, targets: np.ndarray, factors: np.ndarray, centred: bool) -> Dual:
        E = Z._replace(scales=Z.scales / factors)
        kernel = E.kernel()
        filler = kernel.trace() / len(kernel) if centred else 0.0
        kernel += filler * np.outer(E.roots, E.roots)

        def square(span: slice) -> Extended:
            block = E.take(span).formed().T
            moments = Moments.of(block, block[:, :0], n_jobs=E.n_jobs)
            return moments.about_zero() / np.outer(moments.scale, moments.scale)

        @cache
        def exact() -> Extended:
            start = Extended.of(E.roots[:, None]) * E.roots * filler
            total = reduce(Extended.__add__, ordered_map(square, E.blocks(), E.n_jobs), start)
            corner = np.zeros((len(targets),) * 2)
            return Extended(np.block([[total.pairs, targets.T], [targets, corner]]))

        return cls(System(kernel, targets, np.ones(len(kernel)), exact, {}, _FEW), E, factors)

    def coefs(self, l2s: np.ndarray) -> np.ndarray:
        """Shape (penalties, outputs, features)."""
        if len(l2s) > 1 and self.system.is_conditioned(l2s):
            duals = solutions_of(self.system.spectra(l2s))
            coefs = self.E.against(duals.reshape(-1, duals.shape[-1]))
        else:
            coefs = np.vstack([self._against(self.system.solve(l2)) for l2 in l2s])
        return coefs.reshape(len(l2s), -1, len(self.factors)) / self.factors

    def _against(self, duals: np.ndarray | Extended) -> np.ndarray:
        """E'a, to as many digits as a has: a large column is all but orthogonal to it."""
        if not isinstance(duals, Extended):
            return self.E.against(duals)

        def part(span: slice) -> np.ndarray:
            return (duals @ self.E.take(span).formed()).rounded

        return np.hstack(list(ordered_map(part, self.E.blocks(), self.E.n_jobs)))
