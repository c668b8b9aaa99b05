"""A `--schema` file, laid over the concepts of any input."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ersm.core.errors import ErsmError
from ersm.core.text import unique_names
from ersm.model.names import Concept
from ersm.model.schema import SchemaBuilder
from ersm.readers.formats.native import schema_edges
from ersm.readers.input_file import InputFile
from ersm.readers.yaml_json import Pairs, load_json, load_yaml

_OBO = re.compile(rb"^\[Term\]|^format-version:", re.MULTILINE)
_OBO_COMMENT = re.compile(r"(?<!\\)\s[!{].*")
_OBO_ESCAPE = re.compile(r"\\(.)")
_OBO_TAGS = {"id", "name", "is_a", "alt_id", "is_obsolete", "replaced_by"}
_CHILD_HEADERS = ("child", "concept", "term", "tag", "name", "id", "subclass")
_PARENT_HEADERS = ("parent", "superclass", "broader", "parent_id", "is_a")


@dataclass
class Hierarchy:
    edges: list[tuple[str, str | None]]  # (child, parent); a term with no parent comes with None
    names: dict[str, str] = field(default_factory=dict)  # of terms that are ids
    other_ids: dict[str, str] = field(default_factory=dict)


def read_hierarchy(file: InputFile) -> Hierarchy:
    if file.suffix == ".obo" or _OBO.search(file.utf8, 0, 1 << 16):
        hierarchy = read_obo(file.text, file.name)
    elif file.suffix in (".yaml", ".yml", ".json"):
        document = (load_json if file.suffix == ".json" else load_yaml)(file.text, file.name)
        if isinstance(document, Pairs) and set(dict(document)) - {"users", "resources"} == {"schema"}:
            document = dict(document)["schema"]
        hierarchy = Hierarchy(list(schema_edges(document, file.name)))
    else:
        hierarchy = _read_edge_rows(file)
    if not hierarchy.edges:
        raise ErsmError(f"{file.name} holds no concepts")
    return hierarchy


def _read_edge_rows(file: InputFile) -> Hierarchy:
    from ersm.readers.tables.delimited import Delimited

    rows = [row for row in Delimited(file, None).rows() if row.filled not in ([], ["```"])]
    places = (0, 1)
    for at, row in enumerate(rows):
        if len(row.filled) > 1:
            if found := _header_places([cell.strip().lower() for cell in row.cells]):
                places, rows = found, rows[at + 1 :]
            elif wide := next((row for row in rows if row.reach > 2), None):
                raise ErsmError(f"{file.name}, line {wide.line}: expected a child and its parent, or such a header")
            break
    edges: list[tuple[str, str | None]] = []
    for row in rows:
        child, parent = (row.cells[at].strip() if at < len(row.cells) else "" for at in places)
        edges.append((child, parent or None) if child else (parent, None))
    return Hierarchy([edge for edge in edges if edge[0]])


def _header_places(cells: list[str]) -> tuple[int, int] | None:
    child, parent = (
        [cells.index(name) for name in names if name in cells] for names in (_CHILD_HEADERS, _PARENT_HEADERS)
    )
    if child and parent and cells[parent[0]] == "parent_id" and "id" in cells:
        return cells.index("id"), parent[0]
    return (child[0], parent[0]) if child and parent else None


def read_obo(text: str, name: str) -> Hierarchy:
    hierarchy = Hierarchy([])
    stanzas: list[tuple[int, dict[str, list[str]]]] = []
    tags: dict[str, list[str]] = defaultdict(list)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("["):
            tags = defaultdict(list)
            if line.lower() == "[term]":
                stanzas.append((number, tags))
            continue
        tag, _, written = line.partition(":")
        if tag in _OBO_TAGS and (value := _OBO_ESCAPE.sub(_unescaped, _OBO_COMMENT.sub("", written)).strip()):
            tags[tag].append(value)
    for number, tags in stanzas:
        if len(tags["id"]) != 1:
            raise ErsmError(f"{name}, line {number}: a term needs exactly one id")
        term = tags["id"][0]
        if tags["is_obsolete"] == ["true"]:
            hierarchy.other_ids |= dict.fromkeys([term], tags["replaced_by"][0]) if tags["replaced_by"] else {}
            continue
        hierarchy.edges += [(term, None), *((term, parent) for parent in tags["is_a"])]
        hierarchy.names |= dict.fromkeys([term], tags["name"][0]) if tags["name"] else {}
        hierarchy.other_ids |= dict.fromkeys(tags["alt_id"], term)
    return hierarchy


def _unescaped(escape: re.Match[str]) -> str:
    return " " if escape[1] in "nWt" else escape[1]


def apply_hierarchy(hierarchy: Hierarchy, builder: SchemaBuilder, name: str, notes: list[str]) -> None:
    """A term is the data's concept of that name or value; failing that, a new concept."""
    concepts = list(builder.numbers)
    terms = dict.fromkeys(term for edge in hierarchy.edges for term in edge if term is not None)
    whole: dict[str, list[int]] = defaultdict(list)
    bare: dict[str, list[int]] = defaultdict(list)
    folded: dict[str, list[int]] = defaultdict(list)
    for number, concept in enumerate(concepts):
        whole[concept.spelling].append(number)
        whole[concept.name] = [number]
        bare[concept.value].append(number)
        for text in {concept.spelling, concept.value} if not {concept.spelling, concept.value} & terms.keys() else ():
            folded[text.casefold()].append(number)

    def existing(term: str) -> int | None:
        found = whole.get(term) or bare.get(term) or folded.get(term.casefold()) or []
        if len(set(found)) > 1:
            choices = " or ".join(concepts[number].name for number in found)
            raise ErsmError(f"{name}: {term!r} may be {choices}; write it in full")
        return found[0] if found else None

    numbers: dict[str, int] = {}
    for term in terms:
        spellings = [term, *([hierarchy.names[term]] if term in hierarchy.names else [])]
        known = [number for number in map(existing, spellings) if number is not None]
        numbers[term] = known[0] if known else builder.add(Concept(None, term))
    for child, parent in hierarchy.edges:
        if parent is not None:
            builder.link(numbers[child], numbers[parent])
    for other, term in hierarchy.other_ids.items():
        if term in numbers and other not in numbers:
            if (used := existing(other)) is None:
                builder.aliases[other] = numbers[term]
            else:
                builder.link(used, numbers[term])

    _rename(builder, {numbers[term]: text for term, text in hierarchy.names.items()})
    builder.aliases |= {term: numbers[term] for term in hierarchy.names}
    matched = len({number for number in numbers.values() if number < len(concepts)})
    notes.append(f"{name}: {len(terms):,} concepts, of which the data names {matched:,}")


def _rename(builder: SchemaBuilder, names: dict[int, str]) -> None:
    concepts = list(builder.numbers)
    taken = (concept.value for number, concept in enumerate(concepts) if number not in names and concept.column is None)
    for number, text in zip(names, unique_names(names.values(), taken), strict=True):
        builder.renamed[number] = Concept(concepts[number].column, text)
