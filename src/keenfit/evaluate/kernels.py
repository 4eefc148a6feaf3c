"""The two loops that NumPy cannot do quickly. Only large inputs come here."""

import numpy as np

from keenfit.compute.jit import frozen, jit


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


def merge_places(known: np.ndarray, sought: np.ndarray, side: str) -> np.ndarray:
    """`known.searchsorted(sought, side)` for sorted `sought`, in one walk along both."""
    places = np.empty(len(sought), np.intp)
    start = int(known.searchsorted(sought[0]))
    _walk(frozen(known), frozen(sought), side == "right", start, places)
    return places


@jit
def _walk(
    known: np.ndarray, sought: np.ndarray, past_ties: bool, place: int, places: np.ndarray
) -> None:
    """Fill `places`. The step is arithmetic, as a branch on it would be a coin toss."""
    row = 0
    while row < len(sought) and place < len(known):
        places[row] = place
        step = known[place] <= sought[row] if past_ties else known[place] < sought[row]
        place += step
        row += 1 - step
    for rest in range(row, len(sought)):
        places[rest] = place
