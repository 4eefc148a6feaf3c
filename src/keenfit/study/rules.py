"""The whole job of `keenfit rules`: read the baskets, choose a support, and pick out the rules."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from keenfit.data.baskets.reading import load_baskets
from keenfit.errors import InputError
from keenfit.models.rules.baskets import Baskets, as_baskets
from keenfit.models.rules.highlights import highlights
from keenfit.models.rules.limits import NO_LIMIT, TooLargeError, least_count
from keenfit.models.rules.recommendation import recommend
from keenfit.models.rules.rules import association_rules, rule_search, spelt
from keenfit.report.results import Finding
from keenfit.report.rules_result import RulesResult

_SHARES = [0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001]
_CONFIDENCES = [0.5, 0.25, 0.1]
_ENOUGH_RULES = 50  # that are new and beyond chance
_SEARCH_SIZE = 500_000  # items, over all the rules of a support that we choose
_FEWEST_BASKETS = 10  # behind a rule at such a support, unless there are few at all
_FEW_BASKETS = 200  # among which a lower confidence would only find more chance


@dataclass(frozen=True)
class Request:
    """What the user asked for. None leaves the choice to us."""

    support: float | None
    confidence: float | None
    max_length: int | None
    consequent: Sequence[str]
    given: Sequence[str]
    top: int


def study_rules(source: str, request: Request, reading: dict[str, Any]) -> RulesResult:
    file = load_baskets(source, **reading)
    data = as_baskets(file.baskets)
    if (request.support or 0) > data.holders.width:
        raise InputError(
            f"--support is {request.support} baskets, but {source} has {data.holders.width:,}. "
            "Lower it, or give a share such as 20%."
        )
    with _in_options():
        found = _recommended(data, request) if request.given else _mined(data, request)
    totals = pl.DataFrame({"item": data.names, "count": data.holders.lengths()})
    return RulesResult(
        source=source,
        form=file.form,
        baskets=data.holders.width,
        items=totals.sort("count", descending=True, maintain_order=True),
        **found,
    )


@contextmanager
def _in_options() -> Iterator[None]:
    """Reword the library's advice for the command line."""
    try:
        yield
    except InputError as error:
        text = str(error).replace("min_support=", "--support ").replace(" (max_size)", "")
        raise InputError(re.sub("max_length=?", "--max-length ", text)) from None


def _items(data: Baskets, typed: Sequence[str], option: str) -> list[Any]:
    """Commas outside quotes part the items, unless the whole is a name. Case may be wrong."""
    known = set(data.names.cast(pl.String))

    def as_known(item: str) -> str:
        alike = [name for name in known if name.casefold() == item.casefold()]
        return alike[0] if len(alike) == 1 else item

    parts: list[str] = []
    for text in typed:
        split = csv.reader(text.splitlines(), skipinitialspace=True)
        parts += [text] if as_known(text) in known else chain.from_iterable(split)
    codes = data.codes([as_known(part.strip()) for part in parts if part.strip()], option)
    return data.names.gather(codes).to_list()


def _recommended(data: Baskets, request: Request) -> dict[str, Any]:
    given = _items(data, request.given, "--given")
    rules, findings = recommend(data, given, request.support), []
    if len(rules) and len(rules["antecedents"][0]) < len(given):
        left_out = ", ".join(str(item) for item in given if item not in rules["antecedents"][0])
        message = f"Too few baskets hold all the given items, so this leaves out {left_out}."
        findings.append(Finding("partly-given", message))
    rules = rules.filter(pl.col("confidence") >= (request.confidence or 0))
    if rules.is_empty():
        message = "No other item goes with these often enough. Give fewer items, or lower limits."
        findings.append(Finding("no-rules", message))
    return {"rules": rules, "shown": rules.head(request.top), "findings": findings, "given": given}


def _mined(data: Baskets, request: Request) -> dict[str, Any]:
    consequent = _items(data, request.consequent, "--consequent") if request.consequent else None
    longest, findings = request.max_length, []
    for confidence in _CONFIDENCES if request.confidence is None else [request.confidence]:
        if request.support is None:
            count, longest, rules = _choose_support(data, confidence, consequent, longest)
        else:
            count = least_count(request.support, data.holders.width)
            rules = association_rules(
                data, count, confidence, consequent=consequent, max_length=longest
            )
        shown = _highlights(data, rules, count, request.top)
        if shown["beyond_chance"].any() or (len(shown) and data.holders.width < _FEW_BASKETS):
            break
    if longest != request.max_length:
        message = f"Rules have {longest} items at most, since longer ones would be too many."
        findings.append(Finding("short-rules", message))
    if shown.is_empty():
        message = "No rule has a lift above 1. Try a lower --support or --confidence."
        findings.append(Finding("no-rules", message))
    elif not shown["beyond_chance"].any():
        message = "Unrelated items could give rules as strong as these. More baskets would tell."
        findings.append(Finding("may-be-chance", message))
    return {
        "rules": rules,
        "shown": shown,
        "findings": findings,
        "min_count": count,
        "min_confidence": confidence,
        "support_was_chosen": request.support is None,
    }


def _highlights(data: Baskets, rules: pl.DataFrame, count: int, most: int) -> pl.DataFrame:
    return highlights(rules, int((data.holders.lengths() >= count).sum()), most)


def _choose_support(
    data: Baskets, confidence: float, consequent: list[Any] | None, longest: int | None
) -> tuple[int, int | None, pl.DataFrame]:
    """Lower the support until there are rules enough, or the next step would give too many.

    If it is too many before it is enough, as on dense data, shorter rules are tried instead.
    """
    baskets = data.holders.width
    fewest = min(baskets, max(2, min(_FEWEST_BASKETS, baskets // 20)))
    counts = sorted({fewest, *(max(fewest, least_count(share, baskets)) for share in _SHARES)})
    search = rule_search(data, confidence, consequent, 1, None)
    shortest = 1 + len(consequent or [None])
    lengths = [longest] if longest else [None, shortest + 2, shortest + 1, shortest]
    best: tuple[int, int | None, pl.DataFrame] | None = None
    most = -1
    for length in lengths:
        for count in reversed(counts):
            try:
                rules = spelt(search(count, length or NO_LIMIT, _SEARCH_SIZE), data, None)
            except TooLargeError:
                break
            real = int(_highlights(data, rules, count, _ENOUGH_RULES)["beyond_chance"].sum())
            if real > most or (real == most and best is not None and best[1] == length):
                best, most = (count, length, rules), real
            if real == _ENOUGH_RULES or count == fewest:
                assert best is not None
                return best
    if best is None:
        raise InputError("These baskets give too many rules. Set --support and --max-length.")
    return best
