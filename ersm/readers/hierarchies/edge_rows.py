"""A hierarchy as rows of a child and its parent."""

from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.hierarchies.terms import Hierarchy
from ersm.readers.input_file import InputFile
from ersm.readers.tables.dialect import DelimitedText
from ersm.readers.tables.raw_rows import skipped

_CHILD_HEADERS = ("child", "concept", "term", "tag", "name", "id", "subclass")
_PARENT_HEADERS = ("parent", "superclass", "broader", "parent_id", "is_a")


def read_edge_rows(file: InputFile) -> Hierarchy:
    text = DelimitedText(file, ReadOptions())
    file.notes += text.notes
    rows = [row for row in text.rows() if row.filled]
    first = next((at for at, row in enumerate(rows) if len(row.filled) > 1), None)
    if first is None:
        if rows:
            raise ErsmError(f"{file.name} is no hierarchy: no line has a child and its parent, parted by a comma")
        return Hierarchy([])
    if places := _header_places([cell.lower() for cell in rows[first].stripped]):
        file.notes += skipped(file.name, rows[:first], "above the table")
        rows = rows[first + 1 :]
    elif wide := next((row for row in rows if row.reach > 2), None):
        raise ErsmError(f"{file.name}, line {wide.line}: expected a child and its parent, or such a header")
    edges: list[tuple[str, str | None]] = []
    for row in rows:
        child, parent = (row.stripped[at] if at < len(row.cells) else "" for at in places or (0, 1))
        edges.append((child, parent or None) if child else (parent, None))
    return Hierarchy([edge for edge in edges if edge[0]])


def _header_places(cells: list[str]) -> tuple[int, int] | None:
    child, parent = (
        [cells.index(name) for name in names if name in cells] for names in (_CHILD_HEADERS, _PARENT_HEADERS)
    )
    if child and parent and cells[parent[0]] == "parent_id" and "id" in cells:
        return cells.index("id"), parent[0]
    return (child[0], parent[0]) if child and parent else None
