"""The terminal before and after Textual: the first frame, and leaving it as it was found."""

import ctypes
import os
import signal
import sys
import termios
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from rich.color import ColorSystem

from ersm_tui.lines import Line, fit_line
from ersm_tui.screen.styles import Look, segments_of

ALTERNATE_SCREEN = "\x1b[?1049h"
# Mouse, focus, paste and resize reports off; the usual keyboard, wrapping, screen and cursor back.
_RESET = "\x1b[?1000;1003;1006;1015;1016;1004;2004;2048l\x1b[<u\x1b[?7h\x1b[?1049l\x1b[?25h\x1b[0m"
_LAST_WRITE_SECONDS = 0.05
_FATAL = signal.SIGBUS, signal.SIGSEGV, signal.SIGABRT, signal.SIGILL, signal.SIGFPE


class PosixTerminal:
    """As a context manager, it restores the terminal wherever Textual cannot: before it starts, and in a crash."""

    def __init__(self) -> None:
        self.modes = termios.tcgetattr(sys.stdin)
        self.has_first_frame = False  # until Textual takes the screen over
        self._set_handler = ctypes.CDLL(None).signal
        self._set_handler.argtypes = [ctypes.c_int, ctypes.c_void_p]
        # For a fault in native code, `signal.signal` would only note it, and return to the instruction that failed.
        self._on_fatal = ctypes.CFUNCTYPE(None, ctypes.c_int)(self._die)

    def __enter__(self) -> Self:
        for number in _FATAL:
            self._set_handler(number, self._on_fatal)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: sys.exit(128 + number))
        return self

    def __exit__(self, *_: object) -> None:
        for number in _FATAL:
            self._set_handler(number, None)
        if self.has_first_frame:
            self._restore()

    def show_first_frame(self, lines: Iterable[Line], width: int, look: Look) -> None:
        """Paints while Textual is still to be loaded, which is half of the start. Keys typed meanwhile wait for it."""
        self.has_first_frame = True
        input_flags, output_flags, control_flags, local_flags, *rest = self.modes
        local_flags &= ~(termios.ECHO | termios.ICANON | termios.ISIG)
        quiet = [input_flags & ~termios.ICRNL, output_flags, control_flags, local_flags, *rest]
        termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
        texts = [f"{ALTERNATE_SCREEN}\x1b[?25l\x1b[?7l"]
        for y, line in enumerate(lines, 1):
            texts.append(f"\x1b[{y};1H")
            for text, style, _ in segments_of(fit_line(line, width), look):
                texts.append(style.render(text, color_system=ColorSystem.EIGHT_BIT) if style else text)
        print("".join(texts), end="", file=sys.stderr, flush=True)

    def _restore(self, message: str = "", descriptor: int = 2) -> None:
        with suppress(OSError, termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSANOW, self.modes)
            os.write(descriptor, f"{_RESET}{message}".encode())

    def _die(self, number: int) -> None:
        self._set_handler(number, None)
        # Textual writes from a thread of its own, which could otherwise undo the reset.
        screen = os.dup(2)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        time.sleep(_LAST_WRITE_SECONDS)
        self._restore(f"ersm: crashed: {signal.strsignal(number)}\n", screen)
        os.kill(os.getpid(), number)
