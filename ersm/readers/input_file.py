"""The bytes of a file or of standard input, and their text."""

import gzip
import io
import math
import os
import sys
import unicodedata
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError, describe
from ersm.core.notes import Caveat
from ersm.core.signature import database_kind
from ersm.options import FilePath

_ALWAYS_UNZIPPED = 64 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2  # charset-normalizer's own default


@dataclass
class InputFile:
    name: str
    suffix: str
    data: bytes
    encoding: str | None
    notes: list[str]

    @cached_property
    def utf8(self) -> bytes:
        """The text, with plain line ends, composed accents and no byte order mark."""
        text = self._decoded()
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ErsmError(f"{self.name}, line {line}: a NUL byte, so it is not text or needs --encoding")
        if text.isascii() and len(text) == len(self.data) and "\r" not in text:
            return self.data
        text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
        return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace")

    @cached_property
    def head(self) -> str:
        """The start of the text: enough to tell its format."""
        return self.utf8[: 1 << 20].decode(errors="ignore")

    @property
    def text(self) -> str:
        return self.utf8.decode()

    def _decoded(self) -> str:
        if self.encoding:
            try:
                return self.data.decode(self.encoding)
            except (UnicodeError, LookupError) as error:
                raise ErsmError(f"{self.name} cannot be read as {self.encoding}: {error}") from error
        from charset_normalizer import from_bytes

        # Left to choose among all encodings, it misreads most cp1252 files; left to rank these, some UTF-8 files.
        matches = from_bytes(self.data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
        plausible = (match for match in matches if match.encoding != "cp1252" or match.chaos < _MOST_CHAOS)
        match = max(plausible, key=lambda match: match.encoding != "cp1252", default=None)
        if match is None:
            raise ErsmError(f"{self.name} is not text in UTF-8, UTF-16 or cp1252; name its encoding with --encoding")
        if match.encoding != "utf_8":
            self.notes.append(Caveat(f"{self.name}: read as {match.encoding.replace('_', '-')}"))
        return str(match)


def check_unzipped(name: str, size: int, zipped_size: int) -> None:
    if size > max(_ALWAYS_UNZIPPED, limits.UNZIPPED_RATIO * zipped_size):
        raise LimitError(f"{name} unpacks to more than {limits.UNZIPPED_RATIO} times its size, which is the limit")


def read_file(path: FilePath, encoding: str | None, notes: list[str]) -> InputFile:
    is_stdin = os.fspath(path) == "-"
    name = "standard input" if is_stdin else os.fspath(path)
    if database_kind(os.path.expanduser(path)):  # reading it would drop this process's locks on it
        raise ErsmError(f"{name} is a database, which can only be the source itself")
    try:
        data = sys.stdin.buffer.read() if is_stdin else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise ErsmError(describe(error)) from error
    if data.startswith(b"\x1f\x8b"):
        data = _unzipped(name, data)
    return InputFile(name, Path(name.lower().removesuffix(".gz")).suffix, data, encoding, notes)


def _unzipped(name: str, data: bytes) -> bytes:
    zipped, unzipped = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.open(zipped) as file:
            while unzipped.write(file.read(1 << 22)):
                check_unzipped(name, unzipped.tell(), zipped.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise ErsmError(f"{name} is a damaged gzip file: {error}") from error
    return unzipped.getvalue()
