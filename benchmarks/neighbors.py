"""Fit and search: MNIST, and synthetic rows. Each contender gives the neighbours' row numbers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from os import process_cpu_count
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import OURS, Benchmark, Call, fashion_mnist, held_to_avx2, mnist

_CHECKED = 50  # queries whose neighbours are compared with brute force
_PAST_AVX2 = ("alder", "sierra", "skylake", "icelake", "genoa", "turin", "sapphire", "sapphireamx")


def _spans(length: int, step: int) -> list[slice]:
    """Not keenfit's own, since a peer may run where that is absent."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def _pixels(images: Callable[[], Any], k: int, scaled: bool) -> tuple[Any, ...]:
    X, _, queries, _ = images()
    return (X / np.float32(255), queries / np.float32(255), k) if scaled else (X, queries, k)


def _gaussian() -> tuple[Any, ...]:
    X = np.random.default_rng(0).standard_normal((205_000, 128), np.float32)
    return X[:200_000], X[200_000:], 10


def _estimator(module: str, X: np.ndarray, queries: np.ndarray, k: int) -> Call:
    model = import_module(module).NearestNeighbors(n_neighbors=k, n_jobs=-1)
    kind = X.dtype if module == "keenfit" else np.float32  # the others would widen to float64
    return lambda: model.fit(X.astype(kind, copy=False)).kneighbors(
        queries.astype(kind, copy=False), return_distance=False
    )


def _faiss(X: np.ndarray, queries: np.ndarray, k: int) -> Call:
    import faiss

    return lambda: faiss.knn(queries, X, k)[1]


def _on_threads(search: Callable[[np.ndarray], Any], queries: np.ndarray, step: int) -> np.ndarray:
    with threadpool_limits(1), ThreadPoolExecutor(process_cpu_count()) as pool:
        return np.vstack(list(pool.map(search, (queries[s] for s in _spans(len(queries), step)))))


def _running_best(rows: np.ndarray, halves: np.ndarray, k: int, queries: np.ndarray) -> np.ndarray:
    """Score a block of rows at a time, and sort only the scores that beat a query's k-th best."""
    count, negated = len(queries), -queries.astype(np.float32)
    best, indices = np.full((count, k), np.inf, np.float32), np.zeros((count, k), int)
    for span in _spans(len(rows), 2048):
        scores = negated @ rows[span].T
        scores += halves[span]
        limits = best[:, -1:] if span.start else np.partition(scores, k)[:, k, None]
        query, row = np.divmod(np.flatnonzero(scores < limits), scores.shape[1])
        owners, values = (
            np.r_[np.arange(count).repeat(k), query],
            np.r_[best.flat, scores[query, row]],
        )
        order = np.lexsort((values, owners))
        kept = order[owners[order].searchsorted(np.arange(count))[:, None] + np.arange(k)]
        best, indices = values[kept], np.r_[indices.flat, span.start + row][kept]
    return indices


def _numpy(X: np.ndarray, queries: np.ndarray, k: int) -> Call:
    def call() -> np.ndarray:
        rows = X.astype(np.float32, copy=False)
        halves = np.einsum("ij,ij->i", rows, rows) / 2
        return _on_threads(partial(_running_best, rows, halves, k), queries, 640)

    return call


def _numkong(X: np.ndarray, queries: np.ndarray, k: int) -> Call:
    import numkong

    for capability in _PAST_AVX2 if held_to_avx2() else ():
        numkong.disable_capability(capability)

    def search(panels: list[Any], part: np.ndarray) -> np.ndarray:
        least, indices = np.full(len(part), np.inf), np.zeros(len(part), int)
        for span, panel, halves in panels:
            scores = np.asarray(numkong.dots_packed(part, panel)).view(np.int32)
            np.subtract(halves, scores, out=scores)
            places = scores.argmin(axis=1)
            values = scores[np.arange(len(part)), places]
            np.copyto(indices, span.start + places, where=values < least)
            np.minimum(least, values, out=least)
        return indices[:, None]

    def pack(span: slice) -> tuple[Any, ...]:
        halves = np.einsum("ij,ij->i", X[span], X[span], dtype=np.int32) // 2
        return span, numkong.dots_pack(X[span]), halves

    def call() -> np.ndarray:
        return _on_threads(partial(search, list(map(pack, _spans(len(X), 512)))), queries, 500)

    return call


def _torch(X: np.ndarray, queries: np.ndarray, k: int) -> Call:
    import torch

    def call() -> np.ndarray:
        rows, own = (torch.from_numpy((A ^ 128).view(np.int8)) for A in (X, queries))
        least, indices = torch.full((len(own),), 2**31 - 1), torch.zeros(len(own), dtype=torch.long)
        for span in _spans(len(rows), 4096):
            halves = rows[span].int().square_().sum(1, dtype=torch.int32) // 2
            for part in _spans(len(own), 512):
                scores = torch._int_mm(own[part], rows[span].T)
                places = torch.sub(halves, scores, out=scores).numpy().argmin(axis=1)
                values = scores[np.arange(len(places)), places]
                better = values < least[part]
                indices[part][better] = torch.from_numpy(span.start + places)[better]
                least[part][better] = values[better].long()
        return indices.numpy()[:, None]

    return call


def _share_exact(indices: np.ndarray, X: np.ndarray, queries: np.ndarray, k: int) -> str:
    from scipy.spatial.distance import cdist

    some = slice(None, None, len(queries) // _CHECKED)
    true = cdist(queries[some], X, "sqeuclidean").argsort(axis=1, kind="stable")[:, :k]
    return f"{np.mean(indices[some] == true):.1%} exact on {len(true)} queries"


_CONTENDERS: dict[str, Callable[..., Call]] = {
    OURS: partial(_estimator, "keenfit"),
    "numpy": _numpy,
    "faiss": _faiss,
    "intelex": partial(_estimator, "sklearnex.neighbors"),
    "scikit-learn": partial(_estimator, "sklearn.neighbors"),
}

# A suffix for names, the title, the data, and the floors as bytes and as floats.
_IMAGES = (("", "MNIST", mnist, 8, 6), ("-fashion", "Fashion-MNIST", fashion_mnist, 5, 4))

BENCHMARKS = [
    *(
        Benchmark(
            1,
            f"neighbors-bytes{suffix}",
            f"1-NN, {title} as uint8, 60,000 x 10,000",
            floor=floor,
            goal=15,
            data=partial(_pixels, images, 1, scaled=False),
            contenders=_CONTENDERS | {"numkong": _numkong, "torch": _torch},
            quality=_share_exact,
        )
        for suffix, title, images, floor, _ in _IMAGES
    ),
    *(
        Benchmark(
            2,
            f"neighbors-floats-{k}{suffix}",
            f"{k}-NN, {title} as float32 / 255",
            floor=floor,
            goal=15,
            data=partial(_pixels, images, k, scaled=True),
            contenders=_CONTENDERS,
            quality=_share_exact,
        )
        for suffix, title, images, _, floor in _IMAGES
        for k in (1, 10)
    ),
    Benchmark(
        3,
        "neighbors-gaussian",
        "10-NN, synthetic Gaussian float32, 200,000 x 128, 5,000 queries",
        floor=3,
        goal=6,
        data=_gaussian,
        contenders=_CONTENDERS,
        quality=_share_exact,
    ),
]
