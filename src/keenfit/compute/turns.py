"""Threads that share rounds of work inside one kernel, where a round may last microseconds.

Tasks are numbered, and come in rounds of equal size. None starts until the round before is done.
A thread claims a task only when it can start, so any one thread can finish them all, and a thread
that the system has put aside between tasks holds nobody up. Each prefers its own place in the
round, whose data is still in its cache.
"""

import os
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.emit import I32, I64, Emitter, Value
from keenfit.compute.jit import jit_leaf

_DONE, _LINE = 0, 8  # each count has a cache line to itself
_SPINS = 2000  # before the core is offered to another thread
_YIELD = "SwitchToThread" if os.name == "nt" else "sched_yield"


def new_tally(round_size: int) -> np.ndarray:
    """Counts of the tasks done, and of the rounds in which each place has been claimed."""
    return aligned_zeros(((1 + round_size) * _LINE,), np.int64)


@intrinsic
def _read(_: Any, tally: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> Value:
        e = Emitter(context, builder)
        return builder.load_atomic(
            e.address(e.data(tally, arguments[0]), arguments[1]), "acquire", 8
        )

    return types.int64(tally, types.intp), emit


@intrinsic
def _raise_from(_: Any, tally: Any, at: Any, count: Any) -> Any:
    """Add 1 to a count, and give True, unless another thread has changed it."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> Value:
        e, (array, index, old) = Emitter(context, builder), arguments
        address = e.address(e.data(tally, array), index)
        outcome = builder.cmpxchg(address, old, builder.add(old, I64(1)), "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(tally, types.intp, types.int64), emit


@intrinsic
def _give_way(_: Any) -> Any:
    return types.int32(), lambda context, builder, *_: Emitter(context, builder).call(_YIELD, I32)


@jit_leaf
def claim(tally: np.ndarray, own_place: int, round_size: int, tasks: int) -> int:
    """The next task, once it may start, or -1 if all are done."""
    spins = 0
    while True:
        turn = _read(tally, _DONE) // round_size
        if turn * round_size == tasks:
            return -1
        for offset in range(round_size):
            place = (own_place + offset) % round_size
            at = (1 + place) * _LINE
            if _read(tally, at) == turn and _raise_from(tally, at, turn):
                return turn * round_size + place
        spins += 1
        if spins > _SPINS:
            _give_way()


@jit_leaf
def finish(tally: np.ndarray) -> None:
    """Count a claimed task as done."""
    while not _raise_from(tally, _DONE, _read(tally, _DONE)):
        pass
