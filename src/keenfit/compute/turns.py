"""Threads that share rounds of work inside one kernel, where a round may last microseconds.

Tasks are numbered, and come in rounds of equal size. None starts until the round before is done.
A thread claims a task only when it can start, so any one thread can finish them all, and a thread
that the system has put aside between tasks holds nobody up. Each prefers its own place in the
round, whose data is still in its cache.

In a *relay*, threads prepare numbered legs side by side, and run them one at a time, in order. If
the thread with the next leg has been put aside, another prepares that leg too.
"""

import os
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.emit import I32, Emitter, Value
from keenfit.compute.jit import jit_leaf

_DONE, _LINE = 0, 8  # each count has a cache line to itself
_BEGUN, _HANDED_OUT = _LINE, 2 * _LINE  # a relay's legs, in a tally for rounds of two
_LATE = 50_000  # spins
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
def _change(_: Any, tally: Any, at: Any, old: Any, new: Any) -> Any:
    """Change a count, and give True, unless another thread has changed it."""

    def emit(context: Any, builder: Any, _: Any, arguments: list[Value]) -> Value:
        e, (array, index, old, new) = Emitter(context, builder), arguments
        address = e.address(e.data(tally, array), index)
        outcome = builder.cmpxchg(address, old, new, "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(tally, types.intp, types.int64, types.int64), emit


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
            if _read(tally, at) == turn and _change(tally, at, turn, turn + 1):
                return turn * round_size + place
        spins += 1
        if spins > _SPINS:
            _give_way()


@jit_leaf
def finish(tally: np.ndarray) -> None:
    """Count a claimed task as done."""
    done = _read(tally, _DONE)
    while not _change(tally, _DONE, done, done + 1):
        done = _read(tally, _DONE)


@jit_leaf
def next_leg(tally: np.ndarray) -> int:
    """The number of a leg to prepare. If there is no such leg, this thread is not needed."""
    while True:
        handed_out = _read(tally, _HANDED_OUT)
        leg = max(handed_out, _read(tally, _BEGUN))
        if _change(tally, _HANDED_OUT, handed_out, leg + 1):
            return leg


@jit_leaf
def wins_turn(tally: np.ndarray, leg: int) -> bool:
    """Wait to run a prepared leg, and then `finish` it. If False, drop it and take the next."""
    spins = 0
    while True:
        begun, spins = _read(tally, _BEGUN), spins + 1
        if begun > leg:
            return False
        if _read(tally, _DONE) < begun:
            if spins > _LATE:
                _give_way()
        elif begun == leg:
            return _change(tally, _BEGUN, leg, leg + 1)
        elif spins > _LATE and _change(tally, _HANDED_OUT, _read(tally, _HANDED_OUT), begun):
            return False
