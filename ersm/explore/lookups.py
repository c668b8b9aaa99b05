"""Finds resources by their names, and text in their cells."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ersm.backends.protocols import Counts, Label
from ersm.core.errors import ErsmError, suggestions
from ersm.core.notes import Caveat
from ersm.core.text import counted
from ersm.model.names import quoted_value, unquoted
from ersm.model.scope import Named, TextTest, any_of

EVERY_COLUMN = "*"
_TOLD = 100  # how many of a list's unknown names are named
_RANKED = 500  # how many names that hold a text are put in order
_COMPARED = 20_000  # how many names or cells are searched for near ones


def resolve_names(counts: Counts, names: Collection[str]) -> dict[str, str]:
    """The resource that each name means: the one so named, or else the only one so named in another letter case."""
    spellings = defaultdict(list)
    for name in counts.lookup.spellings(names):
        spellings[name.lower()].append(name)
    found = {name: spellings[name.lower()] for name in names}
    return {name: name if name in ids else ids[0] for name, ids in found.items() if name in ids or len(ids) == 1}


def listed_names(counts: Counts, names: Sequence[str], notes: list[str]) -> frozenset[str]:
    """The ids that a list of names means. Those that mean none are told in a note."""
    found = resolve_names(counts, [*names, *map(unquoted, names)])
    ids = {name: found.get(name) or found.get(unquoted(name)) for name in names}
    if not names:
        raise ErsmError("the list has no names")
    if not found:
        raise ErsmError(f"none of the list's names is a resource's: {unknown_name(counts, names[0])}")
    if missing := [name for name in names if ids[name] is None]:
        shown = "; ".join(missing[:_TOLD]) + ("; …" if len(missing) > _TOLD else "")
        notes.append(Caveat(f"no resource has {len(missing):,} of the list's {counted(len(names), 'name')}: {shown}"))
    return frozenset(filter(None, ids.values()))


def unknown_name(counts: Counts, text: str) -> ErsmError:
    """The error for a name that no resource has, with the nearest ones."""
    columns = [column for column in text_columns(counts) if column != counts.lookup.id_column]
    cards = counts.cards((), [any_of([TextTest(column, text, whole=True, any_case=True)]) for column in columns])
    if text and 1 in cards:
        column = columns[cards.index(1)]
        hint = f" That is a cell of {column!r}; with --id {quoted_value(column)} those are the names."
    elif counts.has_names or counts.is_live:
        names = counts.lookup.names(text, _COMPARED) or counts.lookup.names("", _COMPARED)
        hint = suggestions(text, names, lambda name: f"@{quoted_value(name)}")
    else:
        hint = " These resources go by their row numbers; --id COLUMN names them."
    return ErsmError(f"no resource is named {text[:200]!r}.{hint}")


def near_values(counts: Counts, column: str, text: str) -> str:
    """A sentence that offers the cells of a column that are nearest to a text, or nothing."""
    return suggestions(text, counts.lookup.values(column, _COMPARED), quoted_value)


def text_columns(counts: Counts) -> list[str]:
    return [name for name, order in counts.columns.items() if order == "text"]


def text_matches(counts: Counts, label: Label, text: str) -> list[tuple[str, int]]:
    """For each column of text in which some selected resources hold a text, its term and how many do; most first.

    Where several columns have it, the term for all of them leads.
    """
    columns = text_columns(counts)
    if not text or not columns:
        return []
    tests = [TextTest(column, text, whole=False) for column in columns]
    *cards, anywhere = counts.cards(label, [*(any_of([test]) for test in tests), any_of(tests)])
    found = [(quoted_value(column), card) for column, card in zip(columns, cards, strict=True) if card]
    if len(found) > 1 and EVERY_COLUMN not in counts.columns:
        found.insert(0, (EVERY_COLUMN, anywhere))
    return [(f"{column}~{quoted_value(text)}", card) for column, card in sorted(found, key=lambda pair: -pair[1])]


def matching_names(counts: Counts, label: Label, text: str, limit: int) -> list[tuple[str, int | None]]:
    """The ids that hold a text: those that start with it first, and short ones before long.

    Each comes with how many selected resources have it; or in a database, where that would take a query each, None.
    """
    if not counts.has_names and not counts.is_live:
        return []
    found = {*counts.lookup.names(text, _RANKED), *([] if counts.is_live else counts.lookup.spellings([text]))}
    names = sorted(found, key=lambda name: (not name.lower().startswith(text.lower()), len(name), name))[:limit]
    if counts.is_live:
        return [(name, None) for name in names]
    return list(zip(names, counts.cards(label, [any_of([Named(frozenset([name]))]) for name in names]), strict=True))
