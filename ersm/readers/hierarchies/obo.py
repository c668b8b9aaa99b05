"""OBO ontologies: `[Term]` stanzas with their parents, synonyms and former ids."""

import graphlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.readers.hierarchies.terms import Hierarchy, Synonym
from ersm.readers.input_file import InputFile

_START = re.compile(r"^\[Term\]|^format-version:", re.MULTILINE)
_COMMENT = re.compile(r"(?<!\\)\s[!{].*")
_ID = re.compile(r"(?:[^\s!{\\]|\\.)+")
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_ESCAPE = re.compile(r"\\(.)")
_TAGS = {"id", "name", "is_a", "relationship", "alt_id", "is_obsolete", "replaced_by", "synonym", "exact_synonym"}
_RELATION_NAMES = {"BFO:0000050": "part_of", "OBO_REL:part_of": "part_of"}
DEFAULT_RELATIONS = ("part_of",)

Stanza = dict[str, list[str]]


def recognizes(file: InputFile) -> bool:
    return file.suffix == ".obo" or bool(_START.search(file.head, 0, 1 << 16))


def read_obo(file: InputFile, relations: tuple[str, ...] | None) -> Hierarchy:
    """A term lies under those that it reaches by `is_a` or by one of `relations`."""
    followed = {_RELATION_NAMES.get(name, name) for name in (DEFAULT_RELATIONS if relations is None else relations)}
    hierarchy, links = Hierarchy([]), Counter[str]()
    for number, stanza in _term_stanzas(file.text):
        if len(ids := _ids(stanza["id"])) != 1:
            raise ErsmError(f"{file.name}, line {number}: a term needs exactly one id")
        term = ids[0]
        hierarchy.other_ids |= dict.fromkeys(_ids(stanza["alt_id"]), term)
        if _ids(stanza["is_obsolete"]) == ["true"]:
            if replacements := _ids(stanza["replaced_by"]):
                hierarchy.other_ids[term] = replacements[0]
            continue
        hierarchy.edges += [(term, None), *((term, parent) for parent in _ids(stanza["is_a"]))]
        for written in stanza["relationship"]:
            relation, *targets = _ids(written.split()[:2]) or [""]
            relation = _RELATION_NAMES.get(relation, relation)
            links[relation] += len(targets)
            if relation in followed:
                hierarchy.edges += [(term, target) for target in targets]
        if stanza["name"] and (name := _unescaped(_COMMENT.sub("", " " + stanza["name"][0])).strip()):
            hierarchy.names[term] = name
        for tag in ("synonym", "exact_synonym"):
            for found in filter(None, map(_SYNONYM.match, stanza[tag])):
                hierarchy.synonyms.append(Synonym(_unescaped(found[1]), term, found[2] == "EXACT" or tag != "synonym"))
    _check_relations(file, +links, followed, is_chosen=relations is not None)
    if followed & links.keys():
        _refuse_cycle(hierarchy, file.name)
    return hierarchy


def _term_stanzas(text: str) -> Iterator[tuple[int, Stanza]]:
    """Each term's first line, and the values of its tags as they are written."""
    start, stanza = 0, Stanza()
    for number, line in enumerate(map(str.strip, [*text.split("\n"), "[end]"]), 1):
        if line.startswith("["):
            if start:
                yield start, stanza
            start, stanza = number if line.lower() == "[term]" else 0, defaultdict(list)
        elif start:
            tag, _, value = line.partition(":")
            if tag in _TAGS:
                stanza[tag].append(value.strip())
        if not number % 65536:
            report("reading the schema")


def _ids(values: list[str]) -> list[str]:
    """The id at the start of each value, without the qualifiers or the comment that may follow it."""
    return [_unescaped(found[0]) for found in map(_ID.match, values) if found]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: " " if escape[1] in "nWt" else escape[1], text) if "\\" in text else text


def _check_relations(file: InputFile, links: Counter[str], followed: set[str], is_chosen: bool) -> None:
    """Refuses a chosen relation that the ontology lacks, and tells of those that are left out."""
    if is_chosen and (unknown := followed - {"is_a", *DEFAULT_RELATIONS, *links}):
        raise ErsmError(f"{file.name} has no relation {min(unknown)!r}; it has {', '.join(['is_a', *sorted(links)])}")
    if left_out := [f"{relation} ({count:,})" for relation, count in links.most_common() if relation not in followed]:
        used = " and ".join(["is_a", *sorted(followed & links.keys())])
        note = f"{file.name}: followed {used}, and not {', '.join(left_out)}; --relations chooses"
        file.notes.append(note if is_chosen else Caveat(note))


def _refuse_cycle(hierarchy: Hierarchy, name: str) -> None:
    """Relations other than `is_a` can run in a circle, and then the remedy is to follow fewer."""
    sorter = graphlib.TopologicalSorter[str]()
    for child, parent in hierarchy.edges:
        if parent is not None:
            sorter.add(parent, child)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = " is under ".join(hierarchy.names.get(term, term) for term in error.args[1][:20])
        raise ErsmError(f"{name} has a cycle: {cycle}; --relations is_a follows no other relation") from error
