"""The bytes of a file or of standard input, and their text."""

import os
import re
import sys
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ersm.core.errors import ErsmError, describe
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.core.signature import database_kind
from ersm.options import FilePath
from ersm.readers import unpacking

# Given every encoding to choose from, detection misreads many short cp1252 files.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ACCENTED_LETTERS = re.compile(r"[À-ÿ]{5}")  # no word that cp1252 can spell has so many in a row
_HEAD_BYTES = 1 << 20
_START_BYTES = 1 << 19


@dataclass
class InputFile:
    """An unpacked file. Whoever reads it appends to `notes`."""

    name: str  # for messages
    suffix: str
    data: bytes
    encoding: str | None
    notes: list[str]
    folder: Path | None = None  # set for a folder, which has no `data`
    member: str | None = None  # the part of it that the user asked for, unless unpacking has taken that already

    @cached_property
    def utf8(self) -> bytes:
        """The text, with plain line ends, composed accents and no byte order mark or code fence around it."""
        if self.folder:
            raise ErsmError(f"{self.name} is a directory, and a file is needed here")
        data = self.data
        if self.encoding or not data.isascii() or b"\0" in data:
            data = unicodedata.normalize("NFC", self._decoded().removeprefix("\ufeff")).encode(errors="replace")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if data.startswith(b"```") and data.rstrip().endswith(b"\n```") and self.suffix != ".md":
            data = data[data.index(b"\n") :].rstrip().removesuffix(b"```")  # as it was copied from a page or a chat
        if b"\0" in data:
            line = data.count(b"\n", 0, data.index(b"\0")) + 1
            raise ErsmError(f"{self.name}, line {line}: a NUL byte, so it is not text or needs --encoding")
        return data

    @cached_property
    def head(self) -> str:
        """The start of the text: enough to tell its format."""
        return self.utf8[:_HEAD_BYTES].decode(errors="ignore")

    @property
    def text(self) -> str:
        return self.utf8.decode()

    def _decoded(self) -> str:
        if self.encoding:
            try:
                return self.data.decode(self.encoding)
            except (UnicodeError, LookupError) as error:
                raise ErsmError(f"{self.name} cannot be read as {self.encoding}: {error}") from error
        import chardet

        found = chardet.detect(
            self.data,
            max_bytes=len(self.data),
            include_encodings=_ENCODINGS,
            no_match_encoding=None,
            compat_names=False,
        )
        unknown = ErsmError(f"{self.name} is not text in UTF-8, UTF-16 or cp1252; name its encoding with --encoding")
        try:
            text = self.data.decode(found["encoding"] or "utf-8")
        except UnicodeError as error:
            raise unknown from error
        if found["encoding"] == "cp1252":
            if _ACCENTED_LETTERS.search(text):
                raise unknown
            guess = f"read as cp1252, as in {_accented_words(text)}; if that is misspelled, give --encoding"
            self.notes.append(Caveat(f"{self.name}: {guess}"))
        return text


def _accented_words(text: str) -> str:
    """A few words by which the user can judge the encoding."""
    words: dict[str, None] = {}
    for _, accent in zip(range(100), re.finditer(r"[^\0-\x7f]", text), strict=False):
        around = text[max(0, accent.start() - 30) : accent.end() + 30]
        words[next(word for word in re.split(r'[\0- ,;|"]', around) if accent[0] in word)] = None
    return ", ".join(map(repr, list(words)[:3]))


def read_file(path: FilePath, encoding: str | None, notes: list[str], member: str | None = None) -> InputFile:
    """Reads and unpacks a file, or standard input for `-`. `member` picks a file from a zip archive."""
    is_stdin = os.fspath(path) == "-"
    name = "standard input" if is_stdin else os.fspath(path)
    path = Path(path).expanduser()
    if not is_stdin and os.path.isdir(path):
        return InputFile(name, "", b"", encoding, notes, path)
    if database_kind(path):  # reading it would drop this process's locks on it
        raise ErsmError(f"{name} is a database, which can only be the source itself")
    report("reading")
    try:
        data = sys.stdin.buffer.read() if is_stdin else path.read_bytes()
    except OSError as error:
        raise ErsmError(describe(error)) from error
    inner_name = name
    if unpacking.is_archive(data):
        inner_name, data = unpacking.extract(data, member, name, notes)
        member = None
    if compression := unpacking.compression_of(data):
        inner_name, data = (
            inner_name.lower().removesuffix(compression.suffix),
            unpacking.decompress(data, compression, name),
        )
    return InputFile(name, Path(inner_name.lower()).suffix, data, encoding, notes, member=member)


def read_start(path: Path, encoding: str | None) -> InputFile:
    """The first whole lines of a regular file, unpacked."""
    with path.open("rb") as file:
        compression = unpacking.compression_of(file.peek(16))
        try:
            data = (compression.open(file) if compression else file).read(_START_BYTES)
        except unpacking.DAMAGE as error:
            raise ErsmError(f"{path} is damaged: {error}") from error
    if len(data) == _START_BYTES:
        end = data.rfind(b"\n") + 1
        data = data[: end + 1] if data.startswith(b"\xff\xfe") else data[:end]  # UTF-16 has a second byte
    name = path.name.lower().removesuffix(compression.suffix if compression else "")
    return InputFile(str(path), Path(name).suffix, data, encoding, [])
