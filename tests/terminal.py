"""Runs a program in a real terminal, and reads its screen.

`python -m tests.terminal TEXT COMMAND...` waits for the text, quits with `q`, and exits as the command did.
"""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pyte


class Terminal:
    def __init__(self, command, size=(80, 24), input=None, env=None, cwd=None):
        self._terminal, side = pty.openpty()
        fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("HHHH", *reversed(size), 0, 0))
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.received = b""
        self.sent_at = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=side if input is None else subprocess.PIPE,
            stdout=side,
            stderr=side,
            cwd=cwd,
            env=os.environ | {"LC_ALL": "C.UTF-8", "TERM": "xterm-256color"} | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        self._side = side
        if input is not None:
            self.process.stdin.write(input)
            self.process.stdin.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)
        os.close(self._side)

    @property
    def text(self):
        return "\n".join(self._screen.display)

    def send(self, keys):
        self.sent_at = time.perf_counter()
        os.write(self._terminal, keys.encode())

    def _read(self, patience):
        """When the bytes came, which is before they are drawn; None if none did."""
        if not select.select([self._terminal], [], [], patience)[0]:
            return None
        data = b""
        while select.select([self._terminal], [], [], 0)[0]:
            data += os.read(self._terminal, 1 << 16)
        came_at = time.perf_counter()
        self.received += data
        self._stream.feed(data)
        return came_at

    def wait_for(self, *texts, patience=60):
        """The seconds from the last keys, or from the start, until the screen had all the texts."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            if (came_at := self._read(0.3)) is None:
                if self.process.poll() is not None:
                    break
            elif all(map(self.text.__contains__, texts)):
                return came_at - self.sent_at
        raise AssertionError(f"the screen never had {texts}:\n{self.text}")

    def settle(self, quiet=0.7):
        while self._read(quiet):
            pass

    def quit(self):
        self.send("q")
        return self.wait_for_exit()

    def wait_for_exit(self):
        self.settle(0.2)
        status = self.process.wait(30)
        self.settle(0)
        return status

    def clear(self):
        self._screen.reset()

    @property
    def is_restored(self):
        """Whether typing echoes, by line, on the main screen, with a cursor and no mouse reports."""
        cooked = termios.ECHO | termios.ICANON
        modes = {
            mode: setting
            for modes, setting in re.findall(rb"\x1b\[\?([\d;]+)([hl])", self.received)
            for mode in modes.split(b";")
        }
        is_cooked = termios.tcgetattr(self._side)[3] & cooked == cooked
        return is_cooked and [modes.get(mode) for mode in (b"1049", b"1000", b"25")] == [b"l", b"l", b"h"]


if __name__ == "__main__":
    with Terminal(sys.argv[2:]) as terminal:
        terminal.wait_for(sys.argv[1], patience=900)
        sys.exit(terminal.quit())
