"""All the frequent itemsets of three files of the FIMI repository.

Each contender gets the baskets in a form that suits it, made before the clock starts: Python lists
for keenfit and pyfim, and a one-hot table for rusket and mlxtend. (keenfit is about as quick from
that table.) A peer that would take tens of seconds on a file sits it out.
"""

from functools import partial
from math import ceil
from typing import Any

import numpy as np

import keenfit
from benchmarks.harness import OURS, Benchmark, Call
from benchmarks.harness.data import public_data

Baskets = list[list[int]]


def _file(name: str, support: float) -> tuple[Baskets, int]:
    path = public_data(f"baskets/{name}.dat")
    if path is None:
        raise SystemExit(f"Put FIMI's {name}.dat in baskets/ under KEENFIT_TEST_DATA.")
    baskets = keenfit.read_baskets(path)
    return baskets, ceil(support * len(baskets)) if support < 1 else int(support)


def _small() -> tuple[Baskets, int]:
    """Synthetic: 150 baskets of 4 items out of 12."""
    random = np.random.default_rng(0)
    return [random.choice(12, 4, replace=False).tolist() for _ in range(150)], 8


def _ours(baskets: Baskets, count: int) -> Call:
    return partial(keenfit.frequent_itemsets, baskets, count)


def _pyfim(method: str, baskets: Baskets, count: int) -> Call:
    import fim

    return partial(getattr(fim, method), baskets, supp=-count)


def _one_hot(baskets: Baskets, count: int) -> tuple[Any, float]:
    """The table, sparse if it is wide, and a share that is safely that many baskets."""
    import pandas as pd
    from sklearn.preprocessing import MultiLabelBinarizer

    matrix = MultiLabelBinarizer(sparse_output=True).fit_transform(baskets).astype(bool)
    wide = matrix.shape[1] > 1000
    table = pd.DataFrame.sparse.from_spmatrix(matrix) if wide else pd.DataFrame(matrix.toarray())
    return table, (count - 0.5) / len(baskets)


def _rusket(method: str, baskets: Baskets, count: int) -> Call:
    import rusket

    return partial(rusket.mine, *_one_hot(baskets, count), method=method)


def _mlxtend(baskets: Baskets, count: int) -> Call:
    from mlxtend.frequent_patterns import fpgrowth

    return partial(fpgrowth, *_one_hot(baskets, count))


def _found(itemsets: Any, *_: Any) -> str:
    return f"{len(itemsets):,} itemsets"


_PYFIM = {f"pyfim {method}": partial(_pyfim, method) for method in ("eclat", "fpgrowth")}
_RUSKET = {f"rusket {method}": partial(_rusket, method) for method in ("eclat", "fpgrowth")}
_EVERY = {OURS: _ours, **_PYFIM, **_RUSKET, "mlxtend": _mlxtend}

BENCHMARKS = [
    *(
        Benchmark(
            14,
            f"itemsets-{name}",
            f"All itemsets of {name} at a support of {support}",
            floor=2,
            goal=5,
            data=partial(_file, name, support),
            contenders=contenders,
            quality=_found,
        )
        for name, support, contenders in [
            ("chess", 0.5, {OURS: _ours, **_PYFIM, **_RUSKET}),
            ("mushroom", 0.1, _EVERY),
            ("retail", 9, {OURS: _ours, **_PYFIM, "rusket fpgrowth": _RUSKET["rusket fpgrowth"]}),
        ]
    ),
    Benchmark(
        17,
        "small-itemsets",
        "All itemsets of 150 baskets",
        floor=1,
        goal=3,
        data=_small,
        contenders={OURS: _ours, "mlxtend": _mlxtend},
        quality=_found,
    ),
]
