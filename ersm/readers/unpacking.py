"""Compressed files and zip archives."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.core.notes import Caveat
from ersm.core.progress import report

_ALWAYS_UNZIPPED = 64 << 20
_CHUNK_BYTES = 1 << 22
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml", "xl/worksheets/sheet1.xml"}
_SYSTEM_FILE = re.compile(r"(?i)(?:^|/)(?:\.|__MACOSX/|thumbs\.db$|desktop\.ini$)")
_DOCUMENTATION = re.compile(r"(?i)(?:^|/)(?:read_?me|licen[cs]e|copying|metadata)[^/]*$|\.(?:md|pdf|html?|docx?)$")


class Compression(NamedTuple):
    name: str
    suffix: str
    signature: bytes  # a regular expression
    open: Callable[[Any], Any]  # from a binary file to a binary file


def _open_zstd(packed: Any) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(packed, "zstd")


_COMPRESSIONS = (
    Compression("gzip", ".gz", rb"\x1f\x8b", gzip.open),
    Compression("bzip2", ".bz2", rb"BZh[1-9](?:1AY&SY|\x17rE8P)", bz2.open),
    Compression("xz", ".xz", rb"\xfd7zXZ\0", lzma.open),
    Compression("zstd", ".zst", rb"\x28\xb5\x2f\xfd", _open_zstd),
)


def compression_of(start: bytes) -> Compression | None:
    return next((compression for compression in _COMPRESSIONS if re.match(compression.signature, start)), None)


def check_unzipped(name: str, size: int, zipped_size: int) -> None:
    if size > max(_ALWAYS_UNZIPPED, limits.UNZIPPED_RATIO * zipped_size):
        raise LimitError(f"{name} unpacks to more than {limits.UNZIPPED_RATIO} times its size, which is the limit")


def decompress(data: bytes, compression: Compression, name: str) -> bytes:
    packed = io.BytesIO(data)
    try:
        return _read_all(compression.open(packed), packed, len(data), name)
    except DAMAGE as error:
        raise ErsmError(f"{name} is a damaged {compression.name} file: {error}") from error


def is_archive(data: bytes) -> bool:
    """Whether this is a zip file of other files. Workbooks and office documents are zip files too."""
    if not data.startswith(b"PK\x03\x04"):
        return False
    try:
        return _OFFICE_PARTS.isdisjoint(zipfile.ZipFile(io.BytesIO(data)).namelist())
    except DAMAGE:
        return False


def extract(data: bytes, wanted: str | None, name: str, notes: list[str]) -> tuple[str, bytes]:
    """The name and bytes of the wanted member of a zip archive, or else of its only data file."""
    packed = io.BytesIO(data)
    archive = zipfile.ZipFile(packed)
    members = [member for member in archive.namelist() if not member.endswith("/") and not _SYSTEM_FILE.search(member)]
    if wanted is None:
        chosen = [member for member in members if not _DOCUMENTATION.search(member)] or members
    else:
        chosen = [wanted] if wanted in members else [member for member in members if member.endswith(f"/{wanted}")]
    if len(chosen) != 1:
        listed = ", ".join(members[:20]) + (", …" if len(members) > 20 else "")
        raise ErsmError(f"{name} holds {listed}; name one with --member" if members else f"{name} holds no files")
    if wanted is None and len(members) > 1:
        notes.append(Caveat(f"{name}: read {chosen[0]}, one of {len(members)} files; --member picks another"))
    try:
        return PurePosixPath(chosen[0]).name, _read_all(archive.open(chosen[0]), packed, len(data), name)
    except DAMAGE as error:
        is_encrypted = archive.getinfo(chosen[0]).flag_bits & 1
        raise ErsmError(f"{name} cannot be unpacked: {'it needs a password' if is_encrypted else error}") from error


def _read_all(stream: Any, packed: io.BytesIO, packed_size: int, name: str) -> bytes:
    unpacked = io.BytesIO()
    with stream:
        while unpacked.write(stream.read(_CHUNK_BYTES)):
            check_unzipped(name, unpacked.tell(), packed.tell())
            report("unpacking", packed.tell() / packed_size)
    return unpacked.getvalue()
