"""The files under a folder as a table: path, folder, kind, size and date, and the fields and tags of notes."""

import datetime
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.options import ReadOptions
from ersm.readers.input_file import InputFile
from ersm.readers.markdown_notes import read_note
from ersm.readers.tables.records import read_records
from ersm.readers.tables.text_table import TextTable
from ersm.readers.yaml_json import Pairs

_NOTE_KINDS = ("md", "markdown", "mdx", "qmd", "rmd")
_COLUMNS: dict[str, dict[str, Any]] = {
    "path": {"kind": "shown", "type": "text", "missing": ()},
    "folder": {"kind": "values", "type": "text", "path": "/", "missing": ()},
    "kind": {"kind": "values", "type": "text", "missing": ()},
    "size": {"kind": "ranges", "limits": ((1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9),)},
    "modified": {"kind": "dates"},
    "tags": {"kind": "list", "path": "/", "missing": ()},
}
Problems = dict[str, list[str]]  # for each kind of thing that was left out, the paths


def read_folder(root: Path, name: str, options: ReadOptions, notes: list[str]) -> TextTable:
    """Only Markdown notes are opened. No link is followed."""
    problems: Problems = defaultdict(list)
    files = sorted(_walk(root, problems), key=lambda found: found[0])
    records = []
    for count, (path, status) in enumerate(files):
        report("reading", count / len(files))
        try:
            records.append(_record(root, path, status, options.encoding, problems))
        except OSError:
            problems["skipped as unreadable"].append(path)
    for problem, paths in problems.items():
        examples = ", ".join(sorted(paths)[:3]) + (f" and {len(paths) - 3:,} more" if len(paths) > 3 else "")
        notes.append(Caveat(f"{name}: {problem}: {examples}"))
    if not records:
        raise ErsmError(f"{name} is a directory with no files to read")
    table = read_records(records, name)
    columns = {column: table.columns[column] for column in _COLUMNS if column in table.columns}
    rules = {column: _COLUMNS[column] for column in columns}
    return replace(table, columns=columns | table.columns, defaults=ReadOptions(id="path", columns=rules))


def _walk(root: Path, problems: Problems) -> Iterator[tuple[str, os.stat_result]]:
    """Each regular file's path from the root, and its status."""
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        report("listing files")
        try:
            entries = list(os.scandir(root / folder))
        except OSError:
            problems["skipped as unreadable"].append(folder or ".")
            continue
        for entry in entries:
            path = folder + entry.name
            try:
                if entry.name.startswith("."):
                    problems["skipped as hidden"].append(path)
                elif entry.is_symlink():
                    problems["links not followed"].append(path)
                elif entry.is_dir():
                    waiting.append(path + "/")
                elif not entry.is_file():
                    problems["skipped as no regular files"].append(path)
                elif not os.access(entry.path, os.R_OK):
                    problems["skipped as unreadable"].append(path)
                else:
                    yield path, entry.stat()
            except OSError:
                problems["skipped as unreadable"].append(path)


def _record(root: Path, path: str, status: os.stat_result, encoding: str | None, problems: Problems) -> Pairs:
    kind = PurePosixPath(path).suffix.lower().removeprefix(".")
    modified = datetime.datetime.fromtimestamp(int(status.st_mtime))
    fields: list[tuple[str, Any]] = [("path", path), ("kind", kind), ("size", str(status.st_size))]
    fields.append(("modified", f"{modified:%Y-%m-%d %H:%M:%S}"))
    if folder := path.rpartition("/")[0]:
        fields.append(("folder", folder))
    if kind not in _NOTE_KINDS:
        return Pairs(fields)
    if status.st_size > limits.NOTE_BYTES:
        problems[f"tags not read from notes of over {limits.NOTE_BYTES:,} bytes"].append(path)
        return Pairs(fields)
    note = InputFile(path, ".md", (root / path).read_bytes(), encoding, [])
    try:
        front_matter, tags, problem = read_note(note.text, path)
    except ErsmError:
        problems["tags not read from notes that are not text"].append(path)
        return Pairs(fields)
    if note.notes:
        problems["read as cp1252"].append(path)
    if problem:
        problems["front matter not understood"].append(problem)
    if tags:
        fields.append(("tags", tags))
    return Pairs([*fields, *((f"note.{key}" if key in _COLUMNS else key, value) for key, value in front_matter)])
