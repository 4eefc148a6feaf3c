"""One compiled look at every byte of some text."""

import numpy as np

from keenfit.compute.jit import jit

_NEWLINE, _QUOTE, _RETURN = b'\n"\r'
_RUN = 128  # bytes, so that their count fits in one and a vector has many lanes


@jit
def sweep(text: np.ndarray) -> tuple[int, bool]:
    r"""How many newlines it has, and whether it is all ASCII with no quote, CR or NUL.

    >>> [sweep(np.frombuffer(text, np.uint8)) for text in (b"1,2\n3\n", b"1\r\n")]
    [(2, True), (1, False)]
    """
    newlines, is_odd = 0, False
    for start in range(0, len(text), _RUN):
        count = np.uint8(0)
        for at in range(np.uint64(start), np.uint64(min(start + _RUN, len(text)))):
            byte = text[at]
            count = np.uint8(count + (byte == _NEWLINE))
            is_odd |= (np.int8(byte) <= 0) | (byte == _QUOTE) | (byte == _RETURN)
        newlines += int(count)
    return newlines, not is_odd
