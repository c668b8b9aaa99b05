"""Gives the terminal back when native code crashes, which no Python handler outlives."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Mouse, focus, paste and resize reports off; the usual keyboard, wrapping, screen and cursor back.
_RESET = "\x1b[?1000;1003;1006;1015;1016;1004;2004;2048l\x1b[<u\x1b[?7h\x1b[?1049l\x1b[?25h\x1b[0m"


@contextmanager
def restoring_terminal() -> Iterator[None]:
    """Inside the block, a fatal signal restores the terminal before it ends the process."""
    if sys.platform == "win32":
        yield
        return
    import termios

    modes = termios.tcgetattr(sys.stdin)
    set_handler = ctypes.CDLL(None).signal
    set_handler.argtypes = [ctypes.c_int, ctypes.c_void_p]

    def die(number: int) -> None:
        set_handler(number, None)
        with suppress(OSError, termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
            os.write(2, f"{_RESET}ersm: crashed: {signal.strsignal(number)}\n".encode())
        os.kill(os.getpid(), number)

    # `signal.signal` would only note the signal, and return to the instruction that failed.
    handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(die)
    fatal = signal.SIGBUS, signal.SIGSEGV, signal.SIGABRT, signal.SIGILL, signal.SIGFPE
    for number in fatal:
        set_handler(number, handler)
    try:
        yield
    finally:
        for number in fatal:
            set_handler(number, None)
