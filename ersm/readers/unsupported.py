"""Refuses, by name, the kinds of file that no format reads."""

import re

from ersm.core.errors import ErsmError
from ersm.index.container import MAGIC
from ersm.readers.input_file import InputFile

_BINARY = {
    "a PDF document": rb"%PDF-",
    "an image, not text": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP",
    "a tar archive": rb".{256}\0ustar",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a Word document": rb"PK\x03\x04.*word/(?:document|_rels)",
    "a PowerPoint presentation": rb"PK\x03\x04.*ppt/(?:presentation|slides|_rels)",
    "an ORC file": rb"ORC[\0-\x08\n-\x1f]",
    "an Avro file": rb"Obj\x01",
    "an HDF5 file": rb"\x89HDF",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]",
    "a MATLAB file": rb"MATLAB [0-9.]+ MAT-file",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05][\x95(}\]c]",
    "an Access database": rb"\0\x01\0\0Standard (?:Jet|ACE)",
    "a packed or piped database": rb"SQLite format 3\0|.{8}DUCK.{0,7}\0",
}
_COMMENTS = r"(?>(?:[ \t]*(?:(?:[#%]|--)[^\n]*)?\n)*)[ \t]*"
_TIME = r"[0-9]{2}:[0-9]{2}:[0-9]{2}"
_LOG_LINE = (
    rf"(?:[A-Z][a-z]{{2}} [ 0-9][0-9] {_TIME} \S+ \S+:"
    rf"|\[?[0-9-]{{10}}[ T]{_TIME}\S* (?:\S+ ){{0,4}}\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\]?[: ])"
)
_TEXT = {
    "HTML": r"(?is:\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body|table|meta)[\s>])",
    "an OFX bank statement": r"\s*(?:OFXHEADER:|<OFX>)",
    "a QIF bank statement": r"\s*!(?:Type:|Account\n)",
    "RDF (Turtle or N-Triples)": rf"{_COMMENTS}(?:@prefix\s|@base\s|PREFIX \w*: *<|<\w+:[^>\s]*>\s+<\w+:)",
    "XML": r"\s*<(?:\?xml\s|!DOCTYPE\s|!--|[A-Za-z][\w:.-]*(?:\s+[\w:.-]+=[\"']|>\s*<(?s:.*)(?:</|/>)))",
    "BibTeX": r"(?im:(?>%[^\n]*\n|[^\n,;\t]*\n){0,40}? *@[a-z]{4,16} ?\{)",
    "a RIS bibliography": r"\s*TY  - ",
    "a web server log": r'\S+ \S+ \S+ \[[0-9]{2}/\w{3}/[0-9]{4}:[^\]]+\] "|#(?:Software|Version): (?s:.*)\n#Fields: ',
    "a log": rf"{_LOG_LINE}(?:[^\n]*\n)+?{_LOG_LINE}",
    "an SQL script": rf"{_COMMENTS}(?:/\*!|(?i:(?:create|drop) (?:table|database) |insert into |pragma \w+=))",
    "a calendar or address book (iCalendar or vCard)": r"\s*BEGIN:V(?:CALENDAR|CARD)",
    "an RTF document": r"\{\\rtf",
    "a LaTeX document": rf"{_COMMENTS}\\(?:documentclass|begin)\b",
    "a Galicia context (.slf)": r"\s*\[Lattice\]\n",
    "an OBO ontology": r"\s*(?:format-version:|\[Term\]\n)",
    "a FASTA file": r">[^\n]*\n[A-Za-z*-]{20,}\n",
    "a Git LFS pointer, not the data itself": r"version https://git-lfs",
}
_FOR_SCHEMAS = ("an OBO ontology", "RDF (Turtle or N-Triples)")


def refuse_binary(file: InputFile) -> None:
    if file.data.startswith(MAGIC):
        raise ErsmError(f"{file.name} is an index, which opens only as a plain file and cannot be built again")
    if file.suffix == ".idx":
        raise ErsmError(f"{file.name} is not an ersm index")
    start = file.data[:4096]
    if start.isascii() and b"\0" not in start and not start.startswith(b"%PDF"):
        return  # spares plain text the compiling of the patterns
    for kind, signature in _BINARY.items():
        if re.match(signature, start, re.DOTALL):
            raise _refusal(file, kind)


def refuse_text(file: InputFile) -> None:
    for kind, pattern in _TEXT.items():
        if re.match(pattern, file.head[:8192]):
            raise _refusal(file, kind)


def _refusal(file: InputFile, kind: str) -> ErsmError:
    if kind in _FOR_SCHEMAS:
        return ErsmError(f"{file.name} is {kind}, which is not read as data; OBO and SKOS hierarchies go in --schema")
    return ErsmError(f"{file.name} is {kind}, which ersm does not read")
