"""What the search bar offers besides concepts: resources by name, and text in any column."""

from typing import NamedTuple

from ersm.frontend import Lattice, Space, visible
from ersm_tui.content.rows import Row

_NAMES_SHOWN = 20
_SHORTEST = 2  # one letter is in nearly every cell


class TextRows(NamedTuple):
    exact: list[Row]  # the resource with just that name
    others: list[Row]  # text searches, most found first, and then names that hold the text


def text_rows(lattice: Lattice, base: Space, before: str, lead: str, fragment: str, has_concepts: bool) -> TextRows:
    """Rows for the fragment within `base`, the space of the finished terms. After an @, only names.

    In a database each search is a scan, so it is made only for a fragment that no concept holds.
    """
    text = fragment.strip()
    is_name, is_live = text.startswith("@"), lattice.counts.is_live
    if not is_name and (len(text) < _SHORTEST or not lattice.parser.is_plain(text) or (is_live and has_concepts)):
        return TextRows([], [])

    def row(term: str, card: int | None, aside: str) -> Row:
        if card is not None and lead.rstrip().endswith("!"):
            card = base.card - card
        return Row(
            lead + term, "dim" if card == 0 else "", aside=aside, card=card, value=f"{before}{lead}{visible(term)}, "
        )

    exact, others = list[Row](), list[Row]()
    if not is_name:
        others = [row(term, card, "text search") for term, card in lattice.find_text(base, text)]
    if is_name or lattice.counts.has_names:
        text = text.removeprefix("@").strip("\"'")
        for name, card in lattice.find_names(base, text, _NAMES_SHOWN):
            rows = exact if name.lower() == text.lower() else others
            rows.append(row(lattice.parser.resource_term(name), card, "row"))
    return TextRows(exact, others)
