import signal

import numpy as np
import pytest

from keenfit.compute.jit import jit


@jit
def slowly_halve(values, rounds):
    for _ in range(rounds):
        values[0] = np.sin(values[0])
    return values[:1], values[1:]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs signals")
def test_ctrl_c_in_a_kernel_that_returns_arrays_is_a_keyboard_interrupt():
    assert [half.tolist() for half in slowly_halve(np.arange(2.0), 0)] == [[0], [1]]
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            while True:
                slowly_halve(np.ones(2), 5_000_000)
    finally:
        signal.signal(signal.SIGALRM, previous)
