"""What the steps of a search cost, in vector instructions. A wrong figure changes no answer."""

import numpy as np

from keenfit.compute.target import TARGET

FLOAT_PRODUCTS = TARGET.bits / 32  # in an instruction
_BYTE_PRODUCTS = TARGET.bits / (8 if TARGET.vnni else 20)


def tile_cost(columns: int) -> float:
    """Of a pair of codes."""
    return (columns + 8) / _BYTE_PRODUCTS


def scan_cost(rows: np.ndarray, queries: np.ndarray) -> float:
    """Of a pair in the plain scan."""
    if rows.dtype == queries.dtype == np.uint8:
        return tile_cost(rows.shape[1] + 16)
    return (rows.shape[1] + 16) / FLOAT_PRODUCTS


def check_cost(columns: int) -> float:
    """Of a pair that passes the tile."""
    return 120 + columns * 80 / TARGET.bits
