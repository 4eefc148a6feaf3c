"""Which directions to project on, if any: judged on a sample, by a model of the costs.

A poor choice costs time and changes no answer.
"""

import numpy as np

from keenfit.compute.search.costs import FLOAT_PRODUCTS, check_cost, sieve_cost, tile_cost
from keenfit.compute.search.grid import squared_gaps
from keenfit.compute.tiles.integer_tile import VECTOR_BYTES

SAMPLE, PROBES = 512, 32  # rows and queries

_COUNTS = (16, 32, 48, 64, 96, 128, 192, 256)  # each fills whole vectors of int32


def affordable_counts(rows: int, queries: int, columns: int) -> list[int]:
    """The numbers of directions that take little time to find and use, beside the search."""

    def set_up(count: int) -> float:
        finding = (2**22 + 8 * (SAMPLE + count) * columns * (count + 32)) / FLOAT_PRODUCTS
        return finding + (rows + queries) * count * tile_cost(columns)

    search = rows * queries * tile_cost(columns)
    counts = (count for count in _COUNTS if max(2.5 * count, VECTOR_BYTES) <= columns)
    return [count for count in counts if set_up(count) <= search / (5 if count <= 128 else 100)]


def _principal(centred: np.ndarray, count: int) -> np.ndarray:
    """Roughly the first principal directions, in order: one step of subspace iteration."""
    spread = ((centred[:count] @ centred.T) @ centred).astype(np.float64)
    gram = spread @ spread.T
    gram[np.diag_indices(count)] += 1e-12 * gram.trace() + 1
    return (np.linalg.inv(np.linalg.cholesky(gram)) @ spread).astype(np.float32)


def best_directions(
    samples: np.ndarray, probes: np.ndarray, counts: list[int], rows: int, k: int
) -> list[np.ndarray]:
    """The directions of the gate and the coarse codes, or of as many of them as pay.

    One half of `samples` gives the directions. In the other, we count the rows that they put as
    near to a probe as its nearest. That excess grows with the rows, about as a power of itself.
    """
    centre = samples.mean(axis=0, dtype=np.float32)
    fitted, trial, probes = samples[::2] - centre, samples[1::2] - centre, probes - centre
    directions = _principal(fitted, counts[-1])
    squares = squared_gaps(probes, trial)
    radii = np.sort(squares)[:, 1:2]  # the nearest may be the probe itself
    along, probes_along = (X @ directions.T for X in (trial, probes))
    power = 1 + np.log(max(rows / len(trial), 1)) / 4
    costs: dict[tuple[int, ...], float] = {(): rows * sieve_cost(samples.shape[1])}
    shares = {}
    for count in counts:
        near = squared_gaps(probes_along[:, :count], along[:, :count]) <= radii
        excess = max(near.sum() / len(probes) / 2, 1)
        shares[count] = min(excess**power / rows, near.mean()) * k**0.6
        checks = 2 * shares[count] * check_cost(samples.shape[1])
        costs[(count,)] = rows * (sieve_cost(count, True) + checks)
        for gate in (gate for gate in shares if 2 * gate <= count):
            opened = 1.1 * shares[gate] ** 0.25  # the share of tiles: the cells crowd the passes
            tiles = sieve_cost(gate, True) + opened * sieve_cost(count, True)
            costs[gate, count] = rows * (tiles + checks)
    return [directions[:count] for count in min(costs, key=costs.__getitem__)]
