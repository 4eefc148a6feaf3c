"""Reading baskets, and finding their itemsets and rules."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case
from benchmarks.breadth.evaluation.calls import function, scratch
from benchmarks.harness import OURS, Call


@lru_cache(maxsize=1)
def _baskets(count: int, items: int, size: int, words: bool) -> tuple[list[list[Any]]]:
    """Synthetic: each joins a few of 200 bundles, whose items are common or rare by Zipf's law."""
    rng, odds = np.random.default_rng(count), 1 / np.arange(1, items + 1)
    bundles = rng.choice(items, (200, 3), p=odds / odds.sum())
    chosen = bundles[rng.integers(200, size=(count, size // 4))].reshape(count, -1)
    rows = np.hstack([chosen, rng.integers(items, size=(count, size // 4))])
    names = np.array([f"item{n}" if words else n for n in range(items)], object)
    return ([list(dict.fromkeys(row)) for row in names[rows].tolist()],)


def _mining(kind: str, support: float, *shape: Any) -> Case:
    """pyfim's "o" takes a rule's support to be that of all its items, as we do."""

    def ours(baskets: Any) -> Call:
        if kind == "rules":
            return function("keenfit", "association_rules", {}, baskets, support, 0.5)
        return function("keenfit", "frequent_itemsets", {"kind": kind}, baskets, support)

    def peer(method: str, baskets: Any) -> Call:
        rules = {"conf": 50, "mode": "o", "zmin": 2, "report": "aCl"} if kind == "rules" else {}
        settings = {"target": kind[0], "supp": 100 * support, **rules}
        return function("fim", method, settings, baskets)

    name = "association_rules" if kind == "rules" else f"frequent_itemsets({kind})"
    peers = {f"pyfim {method}": partial(peer, method) for method in ("eclat", "fpgrowth")}
    return Case(
        f"{name} at {support}, {_described(*shape)}",
        partial(_baskets, *shape),
        {OURS: ours, **peers},
        lambda found, _: len(found),
    )


def _described(count: int, items: int, size: int, words: bool) -> str:
    return f"{count:,} baskets of {size} in {items:,} {'words' if words else 'numbers'}"


def _split_lines(path: Path, words: bool) -> list[list[Any]]:
    with path.open() as lines:
        return [line.split() if words else list(map(int, line.split())) for line in lines]


def _reading(*shape: Any) -> Case:
    def data() -> tuple[Path]:
        path = scratch("baskets.dat")
        path.write_text("".join(" ".join(map(str, row)) + "\n" for row in _baskets(*shape)[0]))
        return (path,)

    contenders = {
        OURS: partial(function, "keenfit", "read_baskets", {}),
        "str.split": lambda path: partial(_split_lines, path, shape[-1]),
    }
    return Case(f"read_baskets, {_described(*shape)}", data, contenders)


_TINY, _TALL = (150, 20, 4, True), (100_000, 5000, 12, False)
_WORDS, _LONG = (50_000, 2000, 12, True), (3000, 300, 40, False)

CASES = [
    *(_mining(kind, 0.02, *_TINY) for kind in ("all", "rules")),
    *(_mining(kind, 0.001, *_TALL) for kind in ("all", "rules")),
    _reading(*_TALL),
    *(_mining(kind, 0.002, *_WORDS) for kind in ("all", "rules")),
    _reading(*_WORDS),
    *(_mining(kind, 0.02, *_LONG) for kind in ("all", "closed", "maximal", "rules")),
]
