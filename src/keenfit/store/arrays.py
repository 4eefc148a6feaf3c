"""NumPy arrays as safetensors' tensors, which know no text, dates or complex128, and one layout."""

import re
from typing import Any

import numpy as np

# Little-endian, with no pointers or fields, and the same on every platform: so no long double.
_PORTABLE = re.compile(r"\|[biu]1|<[iuf][248]|<c(8|16)|<U\d+|\|S\d+|<[mM]8(\[\w+\])?")


def is_portable(dtype: np.dtype) -> bool:
    return dtype.kind != "T" and bool(_PORTABLE.fullmatch(dtype.newbyteorder("<").str))


def portable_dtype(name: str) -> np.dtype:
    if not _PORTABLE.fullmatch(name):
        raise ValueError(f"{name!r} is not a type of array that a model may hold")
    return np.dtype(name)


def as_tensor(array: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    """What `from_bytes` needs to know, and a C-contiguous tensor of plain numbers."""
    # Column order is kept, since BLAS may round a product differently in the other layout.
    order = "F" if array.flags.fnc else "C"
    dtype = array.dtype.newbyteorder("<")
    tensor = np.asarray(array.T if order == "F" else array, dtype, order="C")
    if dtype.kind not in "biuf":
        part = {"c": f"<f{dtype.itemsize // 2}", "U": "<u4", "S": "u1"}.get(dtype.kind, "<i8")
        tensor = tensor.reshape(-1).view(part)
    return {"dtype": dtype.str, "shape": list(array.shape), "order": order}, tensor


def from_bytes(data: np.ndarray, description: dict[str, Any]) -> np.ndarray:
    """A view of `data`. NumPy refuses a shape that the bytes do not fill."""
    dtype = portable_dtype(description["dtype"])
    array = data.view(dtype).reshape(description["shape"], order=description["order"])
    return np.require(array, dtype.newbyteorder("="), "A")
