"""Rows that are mostly zeros, kept by their other values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack


@dataclass(frozen=True, eq=False)
class SparseRows:
    """CSR in the one form that the kernels take: float64, int64, and each row's columns rising."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    width: int

    @classmethod
    def of(cls, X: Any) -> SparseRows:
        """A copy of a sparse or dense matrix."""
        if isinstance(X, SparseRows):
            return X
        own = csr_array(X, dtype=np.float64, copy=True)
        own.sum_duplicates()
        own.eliminate_zeros()
        places = (part.astype(np.int64, copy=False) for part in (own.indices, own.indptr))
        return cls(own.data, next(places), next(places), int(own.shape[1]))

    @classmethod
    def viewing(cls, X: Any) -> SparseRows:
        """A SciPy matrix in canonical format, copied only as far as its types differ."""
        own = X.tocsr()
        kinds = (own.data, np.float64), (own.indices, np.int64), (own.indptr, np.int64)
        values, columns, starts = (np.require(a, kind, ["C", "A", "W"]) for a, kind in kinds)
        return cls(values, columns, starts, int(own.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def matrix(self) -> csr_array:
        return csr_array((self.values, self.columns, self.starts), self.shape)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice | np.ndarray) -> SparseRows:
        return SparseRows.of(self.matrix[rows])

    def followed_by(self, X: Any) -> SparseRows:
        return SparseRows.of(vstack([self.matrix, csr_array(X)], "csr"))

    def is_consistent(self) -> bool:
        """Whether a kernel can follow these places without leaving its arrays."""
        parts = self.values, self.columns, self.starts
        if [(part.dtype, part.ndim) for part in parts] != [("f8", 1), ("i8", 1), ("i8", 1)]:
            return False
        try:
            (matrix := self.matrix).check_format()
        except ValueError:
            return False
        whole = self.starts[-1] == len(self.values) and (np.diff(self.starts) >= 0).all()
        return bool(whole and matrix.has_canonical_format)
