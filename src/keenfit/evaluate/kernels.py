"""The two loops that NumPy cannot do quickly. Only large inputs come here."""

from typing import Any

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_part


def number_texts(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number fixed-width texts as they first appear: each number's first row, each row's number."""
    letters = frozen(np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1))
    numbers = np.empty(len(texts), np.int32)
    room = 1 << 10
    while True:
        first_rows, table = np.empty(room, np.intp), np.full(4 * room, -1, np.int32)
        count = _number_rows(letters, table, first_rows, numbers)
        if count >= 0:
            return first_rows[:count], numbers
        room *= 16


@jit
def _number_rows(
    letters: np.ndarray, table: np.ndarray, first_rows: np.ndarray, numbers: np.ndarray
) -> int:
    """Fill `numbers` (n,) and `first_rows` from `letters` (n, width), through a hash table.

    Gives the count of different rows, or -1 if `first_rows` has no room for them.
    """
    count, mask = 0, len(table) - 1
    for row in range(len(letters)):
        mixed = 0
        for place in range(letters.shape[1]):
            mixed = mixed * 1_000_003 + letters[row, place]
        slot = (mixed * 0x2545F4914F6CDD1D >> 32) & mask
        while table[slot] >= 0:
            known, difference = first_rows[table[slot]], 0
            for place in range(letters.shape[1]):
                difference |= letters[row, place] ^ letters[known, place]
            if difference == 0:
                break
            slot = (slot + 1) & mask
        if table[slot] < 0:
            if count == len(first_rows):
                return -1
            table[slot], first_rows[count] = count, row
            count += 1
        numbers[row] = table[slot]
    return count


def merge_places(known: np.ndarray, sought: np.ndarray, side: Any) -> np.ndarray:
    """`known.searchsorted(sought, side)` for sorted `sought`, by walking along both."""
    places = np.empty(len(sought), np.intp)
    inside = int(sought.searchsorted(known[-1], "left" if side == "right" else "right"))
    places[inside:] = len(known)  # so no walk can run off the end of `known`
    if inside:
        rows = np.arange(5) * inside // 4
        starts = known.searchsorted(sought[rows[:4]], side)
        _walk(frozen(known), frozen(sought), side == "right", rows, starts, places)
    return places


@jit_part
def _step(
    known: np.ndarray, sought: np.ndarray, past_ties: bool, places: np.ndarray, at: Any
) -> tuple[Any, Any]:
    """Move on in `known` or in `sought`: by arithmetic, as a branch would be a coin toss."""
    row, place = np.uintp(at[0]), np.uintp(at[1])
    places[row] = place
    step = known[place] <= sought[row] if past_ties else known[place] < sought[row]
    return at[0] + 1 - step, at[1] + step


@jit
def _walk(
    known: np.ndarray,
    sought: np.ndarray,
    past_ties: bool,
    rows: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
) -> None:
    """Fill `places[rows[0]:rows[4]]`, a quarter from each of four `starts`.

    Each step of a walk waits for the last, so four walks take little longer than one.
    """
    a, b = (rows[0], starts[0]), (rows[1], starts[1])
    c, d = (rows[2], starts[2]), (rows[3], starts[3])
    safe = 1  # steps in which no walk can finish
    while safe > 0:
        safe = min(rows[1] - a[0], rows[2] - b[0], rows[3] - c[0], rows[4] - d[0])
        for _ in range(safe):
            a = _step(known, sought, past_ties, places, a)
            b = _step(known, sought, past_ties, places, b)
            c = _step(known, sought, past_ties, places, c)
            d = _step(known, sought, past_ties, places, d)
    for quarter in range(4):
        at = (a, b, c, d)[quarter]
        while at[0] < rows[quarter + 1]:
            at = _step(known, sought, past_ties, places, at)
