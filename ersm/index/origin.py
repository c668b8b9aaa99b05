"""What an index remembers of how it was made, and whether the files that it was made from have changed since."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from ersm.core.notes import Caveat
from ersm.core.text import counted
from ersm.model.context import Context, Origin
from ersm.model.names import Concept

Stamp = list[int]  # how many files, their bytes, and when the latest was written


def _files_at(path: str) -> Iterator[str]:
    """A file with its database log, the visible files of a folder, or the matches of a glob."""
    if os.path.isdir(path):
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            yield from (os.path.join(folder, name) for name in names if name[0] != "." and not name.endswith(".idx"))
    elif os.path.isfile(path):
        yield from (path, f"{path}-wal", f"{path}.wal")
    elif not os.path.exists(path):
        yield from glob.iglob(path, recursive=True)


def stamps_of(paths: Iterable[str]) -> dict[str, Stamp]:
    """A stamp for each path that leads to any file. No file is opened, which would drop this process's locks on it."""
    stamps = {}
    for path in paths:
        found = []
        for name in _files_at(path):
            with suppress(OSError):
                if (status := os.stat(name)).st_size:  # a reader of a database may leave an empty log
                    found.append(status)
        if found:
            stamps[path] = [len(found), sum(each.st_size for each in found), max(each.st_mtime_ns for each in found)]
    return stamps


def changed_files(origin: Origin | None) -> list[str]:
    """The inputs that are still there, but not as they were when the index was made."""
    earlier = origin.stamps if origin else {}
    return [path for path, stamp in stamps_of(earlier).items() if stamp != earlier[path]]


def with_earlier_spellings(context: Context, earlier: Context) -> Context:
    """Where another letter case has become the commonest, the concept keeps the name that it had."""
    now, before = context.schema.concepts, earlier.schema.concepts
    gone = {_folded(concept): concept for concept in set(before).difference(now)}
    if not gone:
        return context
    known = set(before)
    concepts = [concept if concept in known else gone.pop(_folded(concept), concept) for concept in now]
    return replace(context, schema=replace(context.schema, concepts=concepts))


def _folded(concept: Concept) -> tuple[str | None, str]:
    return concept.column, concept.value.casefold()


def differences(context: Context, earlier: Context) -> list[str]:
    """Notes on what an update has changed."""
    now, before = set(context.schema.names), set(earlier.schema.names)
    notes = [f"{counted(len(context), 'resource')}; the index had {len(earlier):,}"]
    if new := [name for name in context.schema.names if name not in before]:
        notes.append(f"{counted(len(new), 'new concept')}: {_some(new)}")
    if gone := [name for name in earlier.schema.names if name not in now]:
        notes.append(Caveat(f"{counted(len(gone), 'concept')} no longer in the data: {_some(gone)}"))
    return notes


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (", …" if len(names) > 5 else "")
