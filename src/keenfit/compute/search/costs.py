"""What the steps of a search cost, in vector instructions. A wrong figure changes no answer."""

import numpy as np

from keenfit.compute.target import TARGET
from keenfit.compute.tiles.wrapping_tile import HAS_WRAPPING

FLOAT_PRODUCTS = TARGET.bits / 32  # in an instruction
_BYTE_PRODUCTS = TARGET.bits / (8 if TARGET.vnni else 20)


def tile_cost(columns: int) -> float:
    """Of a pair of codes."""
    return (columns + 8) / _BYTE_PRODUCTS


def wraps(columns: int, projected: bool = False) -> bool:
    """Whether codes go to the wrapping tile. The more columns, the coarser its grid must be."""
    return HAS_WRAPPING and (projected or 24 < columns <= 320)


def sieve_cost(columns: int, projected: bool = False) -> float:
    """Of a pair of codes, in the tile that suits them."""
    return tile_cost(columns) / (1.9 if wraps(columns, projected) else 1)


def scan_cost(rows: np.ndarray, queries: np.ndarray) -> float:
    """Of a pair in the plain scan."""
    if rows.dtype == queries.dtype == np.uint8:
        return tile_cost(rows.shape[1] + 16)
    return (rows.shape[1] + 16) / FLOAT_PRODUCTS


def check_cost(columns: int) -> float:
    """Of a pair that passes the tile."""
    return 120 + columns * 80 / TARGET.bits
