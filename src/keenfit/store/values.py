"""Any value that a model may hold, as JSON and tensors, and back.

None, booleans, strings, lists and the numbers that JSON holds exactly stand for themselves.
Anything else is a JSON object whose `type` says what it is.
"""

import math
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from keenfit.errors import ModelFileError
from keenfit.store.arrays import as_tensor, from_bytes, is_portable, portable_dtype
from keenfit.store.classes import stored_class, stored_name
from keenfit.store.consistency import check
from keenfit.store.objects import rebuilt, state_of

# How each is written as text, and read.
_AS_TEXT: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    int: (hex, lambda text: int(text, 16)),
    float: (repr, float),
    complex: (repr, complex),
    bytes: (bytes.hex, bytes.fromhex),
    Decimal: (str, Decimal),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
}
_READERS = {cls.__name__: read for cls, (_, read) in _AS_TEXT.items()}


def encode(value: Any, place: str, tensors: dict[str, np.ndarray]) -> Any:
    """JSON for `value`. Its arrays go into `tensors`, each named by its `place` in the model."""

    def each(items: Any) -> list[Any]:
        return [encode(item, f"{place}[{i}]", tensors) for i, item in enumerate(items)]

    cls = type(value)
    if _is_json(value):
        return value
    if cls in _AS_TEXT:
        return {"type": cls.__name__, "text": _AS_TEXT[cls][0](value)}
    if cls is list:
        return each(value)
    if cls is tuple:
        return {"type": "tuple", "items": each(value)}
    if cls is dict:  # as pairs, to keep its order and keys of any type
        return {"type": "dict", "items": each(map(list, value.items()))}
    if cls is range:
        return {"type": "range", "items": each([value.start, value.stop, value.step])}
    if cls is np.str_:  # an array cannot hold the empty one
        return {"type": "str_", "text": str(value)}
    if isinstance(value, np.dtype) and is_portable(value):
        return {"type": "dtype", "text": value.newbyteorder("<").str}
    if cls in (np.ndarray, np.memmap) or isinstance(value, np.generic):
        if value.dtype.kind in "OT":
            kind = "objects" if value.dtype.kind == "O" else "strings"
            return {"type": kind, "shape": list(value.shape), "items": each(value.flat)}
        if is_portable(value.dtype):
            description, tensors[place] = as_tensor(np.asarray(value))
            kind = "scalar" if isinstance(value, np.generic) else "array"
            return {"type": kind, "tensor": place, **description}
    if name := stored_name(cls):
        value = value.gathered() if hasattr(value, "gathered") else value
        check(name, value)
        state = sorted(state_of(value).items())
        encoded = {key: encode(item, f"{place}.{key}", tensors) for key, item in state}
        return {"type": "object", "class": name, "state": encoded}
    raise ModelFileError(_refusal(value, place))


def decode(node: Any, tensors: dict[str, np.ndarray]) -> Any:
    """The value that `encode` was given. Each tensor is taken from `tensors`, so it serves once."""
    if isinstance(node, list):
        return [decode(item, tensors) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "tuple":
            return tuple(decode(node["items"], tensors))
        case "dict":
            return dict(decode(node["items"], tensors))
        case "range":
            return range(*decode(node["items"], tensors))
        case "str_":
            return np.str_(node["text"])
        case "dtype":
            return portable_dtype(node["text"])
        case "objects":
            return np.fromiter(decode(node["items"], tensors), object).reshape(node["shape"])
        case "strings":
            return np.array(decode(node["items"], tensors), "T").reshape(node["shape"])
        case "array":
            return from_bytes(tensors.pop(node["tensor"]), node)
        case "scalar":
            return from_bytes(tensors.pop(node["tensor"]), node)[()]
        case "object":
            cls = stored_class(node["class"])
            state = {key: decode(item, tensors) for key, item in node["state"].items()}
            value = rebuilt(cls, state)
            check(node["class"], value)
            return value
        case kind:
            return _READERS[kind](node["text"])


def _is_json(value: Any) -> bool:
    if type(value) is int:
        return abs(value) <= 2**53
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (bool, str)


def _refusal(value: Any, place: str) -> str:
    cls = type(value)
    if callable(value):
        what, way_out = "a function or class", "Use one of the named options in its place"
    elif isinstance(value, np.generic) or cls is np.ndarray:
        what, way_out = f"of type {value.dtype}", "Use float64, integers or strings"
    elif parent := next(filter(None, map(stored_name, cls.__mro__)), None):
        what, way_out = f"a {cls.__name__}, a subclass of {parent}", f"Use {parent} itself"
    else:
        what = f"of the class {cls.__name__}, from {cls.__module__.partition('.')[0]}"
        way_out = "Use keenfit's own estimators, with numbers, strings, lists or arrays as options"
    return (
        f"{place} is {what}. A model file holds no code, only data and the classes that keenfit "
        f"lists. {way_out}; or use pickle, for files that you trust."
    )
