"""One way in which a cluster differs from the rest, as figures and as words."""

from dataclasses import dataclass
from math import floor, log10

from keenfit.prepare.column import DATE, Column

MISSING = "<missing>"


@dataclass(frozen=True)
class Trait:
    """A column's mean in a cluster and in all the rows, or the shares of one `value` of it.

    `contrast` is how far the cluster is from the other rows, in standard deviations of them all.
    A date is in days since 1970.

    >>> print(Trait("year", "number", None, 2008.52, 2008.03, 0.6))
    high year (2,008.52 against 2,008.03)
    >>> print(Trait("city", "category", "Oslo", 0.9, 0.25, 1.5))
    city = Oslo (90% against 25%)
    """

    column: str
    kind: str
    value: str | None
    cluster: float
    overall: float
    contrast: float

    @property
    def excess(self) -> float:
        return self.cluster - self.overall

    @property
    def name(self) -> str:
        if self.value is not None:
            return f"{self.column} = {self.value}"
        below, above = ("early", "late") if self.kind == DATE else ("low", "high")
        return f"{above if self.contrast > 0 else below} {self.column}"

    def figure(self, number: float) -> str:
        """With the digits that tell the cluster from the rest."""
        if self.value is not None:
            return f"{number:.1%}" if 0.0005 < number < 0.01 else f"{abs(number):.0%}"
        if self.kind == DATE:
            return Column(self.column, DATE).label(
                floor(number) if abs(self.excess) > 2 else number
            )
        places = 1 - floor(log10(abs(self.excess)))
        return f"{number:z,.{max(places, 0)}f}" if -12 < places < 8 else f"{number:.4g}"

    def __str__(self) -> str:
        return f"{self.name} ({self.figure(self.cluster)} against {self.figure(self.overall)})"
