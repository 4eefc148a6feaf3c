"""What `keenfit rules` finds, and the words for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from keenfit.prepare.schema import counted
from keenfit.report.results import Finding


@dataclass(frozen=True, eq=False)
class RulesResult:
    source: str
    form: str
    baskets: int
    items: pl.DataFrame  # item and count, the commonest first
    rules: pl.DataFrame
    shown: pl.DataFrame  # those of `rules` that are worth reading
    findings: list[Finding]
    given: Sequence[Any] = ()  # if there are any, the rules are recommendations
    min_count: int | None = None
    min_confidence: float | None = None
    support_was_chosen: bool = False

    def what_was_read(self) -> str:
        baskets, items = counted(self.baskets, "basket"), counted(len(self.items), "item")
        return f"{baskets} of {items}, read as {self.form}."

    def what_was_found(self) -> str:
        if self.min_count is None or self.min_confidence is None:
            return f"Given {_and(self.given)}: {counted(len(self.rules), 'other item')}."
        support = f"{counted(self.min_count, 'basket')} ({_percent(self.min_count / self.baskets)})"
        return (
            f"{counted(len(self.rules), 'rule')} at a support of {support} and a confidence of "
            f"{_percent(self.min_confidence)}."
            + " That support was chosen for you; --support sets another."
            * self.support_was_chosen
        )

    def sentences(self) -> list[str]:
        return [_sentence(rule) for rule in self.shown.iter_rows(named=True)]


def _sentence(rule: dict[str, Any]) -> str:
    holders, usual = round(rule["count"] / rule["confidence"]), rule["confidence"] / rule["lift"]
    return (
        f"Of {counted(holders, 'basket')} with {_and(rule['antecedents'])}, "
        f"{_percent(rule['confidence'])} also hold {_and(rule['consequents'])}, against "
        f"{_percent(usual)} of all (lift {rule['lift']:,.2f}"
        + (")." if rule.get("beyond_chance", True) else "; may be chance).")
    )


def _and(items: Sequence[Any]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def _percent(share: float) -> str:
    """Never rounded to all or none.

    >>> [_percent(share) for share in (0.586, 0.0000123, 0.9996, 1)]
    ['59%', '0.0012%', '99.96%', '100%']
    """
    digits = 0
    while 0 < share < 1 and not 10 ** (1 - digits) <= round(100 * share, digits) < 100:
        digits += 1
    return f"{share:.{digits}%}"
