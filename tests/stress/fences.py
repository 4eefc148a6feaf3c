"""An allocator for NumPy that puts each array against a page that may be neither read nor written.

Vector loads and stores pass by Numba's bounds checks. Here one that strays by a byte ends the
process. An array is laid out as: a page that holds its size, a fence, its own pages, a fence.
What a kernel allocates for itself comes from Numba, and has no fence.
"""

import ctypes
import mmap
from contextlib import contextmanager
from ctypes import c_char, c_char_p, c_uint8, c_void_p, py_object
from functools import cache

import numba
import numpy as np
import pytest
from numba.types import ExternalFunction, intc, intp, void
from numpy._core._multiarray_umath import _ARRAY_API

from keenfit.compute.arrays import aligned_zeros

SIDES = "before", "after"

_PAGE = mmap.PAGESIZE
_OPEN, _PRIVATE = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
_UNSET = 0xFF  # what `np.empty` holds: NaN, or -1
_SET_HANDLER = 304  # the place of PyDataMem_SetHandler in NumPy's C interface

_map = ExternalFunction("mmap", intp(intp, intp, intc, intc, intc, intp))
_unmap = ExternalFunction("munmap", intc(intp, intp))
_protect = ExternalFunction("mprotect", intc(intp, intp, intc))
_fill = ExternalFunction("memset", intp(intp, intc, intp))
_copy = ExternalFunction("memmove", intp(intp, intp, intp))


@numba.cfunc(intp(intp, intp, intp))
def _zeros(at_end, count, each):
    size = count * each
    room = size + -size % _PAGE
    start = _map(0, room + 3 * _PAGE, 0, _PRIVATE, -1, 0)
    if start == -1 or _protect(start, _PAGE, _OPEN) or _protect(start + 2 * _PAGE, room, _OPEN):
        return 0
    _copy(start, np.full(1, size).ctypes.data, 8)
    return start + 2 * _PAGE + at_end * (room - size)


@numba.cfunc(intp(intp, intp))
def _empty(at_end, size):
    data = _zeros(at_end, size, 1)
    return _fill(data, _UNSET, size) if data else 0


@numba.njit
def _start_and_size(data):
    start, size = data - data % _PAGE - 2 * _PAGE, np.zeros(1, np.intp)
    _copy(size.ctypes.data, start, 8)
    return start, size[0]


@numba.cfunc(void(intp, intp, intp))
def _free(_, data, __):
    if data:
        start, size = _start_and_size(data)
        _unmap(start, size + 3 * _PAGE)


@numba.cfunc(intp(intp, intp, intp))
def _resize(at_end, data, size):
    moved = _empty(at_end, size)
    if data and moved:
        _copy(moved, data, min(size, _start_and_size(data)[1]))
        _free(0, data, 0)
    return moved


class _Handler(ctypes.Structure):
    _fields_ = ("name", c_char * 127), ("version", c_uint8), ("allocator", c_void_p * 5)


def _python_function(name, *signature):
    return ctypes.PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


@cache
def _capsule(side):
    """Arrays keep pointers to all of this, so none of it is ever freed."""
    functions = (each.address for each in (_empty, _zeros, _resize, _free))
    kept = _Handler(b"fenced", 1, (SIDES.index(side), *functions)), b"mem_handler"
    _python_function("Py_IncRef", None, py_object)(kept)
    make = _python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
    return make(ctypes.addressof(kept[0]), kept[1], None)


def _use(capsule):
    table = _python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
    address = ctypes.cast(table(_ARRAY_API, None), ctypes.POINTER(c_void_p))[_SET_HANDLER]
    return ctypes.PYFUNCTYPE(py_object, py_object)(address)(capsule)


def _with_no_room_to_spare(shape, dtype=np.float64):
    return np.zeros(shape, dtype)


@contextmanager
def fenced(side):
    """Each array that is made inside touches the fence on this side of it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")  # other threads have the usual allocator
        patch.setattr(aligned_zeros, "__code__", _with_no_room_to_spare.__code__)
        usual = _use(_capsule(side))
        try:
            yield
        finally:
            _use(usual)
