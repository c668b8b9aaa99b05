"""Which cells tell one resource from another: a film's title, rather than its number."""

import re
from collections.abc import Iterator

from ersm.backends.protocols import Page, Resource
from ersm.explore.space import Owner, Space

_SAMPLE = 64
_MOSTLY_DISTINCT = 0.7
_LONGEST_NAME = 80  # on average; longer texts are descriptions
_NAME_WORDS = re.compile(r"(?i)name|title|label|symbol|nom|titre|titel")
_WORD = re.compile(r"[^\W\d_]{3}")
_TELLING_CELLS = 4


class Identity:
    """Judged from the first resources of the data set, so that it is the same in every space."""

    def __init__(self, lattice: Owner) -> None:
        self._counts = lattice.counts
        sample = next(lattice.root.pages(0, _SAMPLE), None) or Page([], [], {})
        same_as_id = (name for name, cells in sample.cells.items() if cells == sample.ids)
        self.id_column = next(same_as_id, None)
        self.shows_id = self.id_column is None and not sample.is_keyless
        texts = [name for name, order in self._counts.columns.items() if order == "text" and name in sample.cells]
        names = [name for name in texts if _are_names(sample.cells[name])]
        self.name_columns = sorted(names, key=lambda name: (name != self.id_column, not _NAME_WORDS.search(name)))
        self.ids_are_names = self._counts.has_names and not sample.is_keyless and _are_names(sample.ids, 0.5)
        self.columns = list(sample.cells)

    @property
    def name_column(self) -> str | None:
        """The column that names a resource better than its id does."""
        return None if self.ids_are_names or not self.name_columns else self.name_columns[0]

    def name(self, resource: Resource) -> str | None:
        """None if it has only a number."""
        if self.name_column:
            return resource.cells[self.name_column] or resource.id
        return resource.id if self.ids_are_names else None

    def descriptions(self, space: Space, count: int) -> Iterator[tuple[Resource, str]]:
        """The heaviest resources, each with its name, or else a few of the cells in which they differ."""
        resources = space.top(count)
        varying = [
            c for c in self._counts.columns if len({r.cells.get(c) for r in resources}) > 1 and c != self.id_column
        ]
        for resource in resources:
            if self.name_column:
                yield resource, resource.cells[self.name_column]
            elif self.ids_are_names:
                yield resource, ""
            else:
                cells = [f"{c}={resource.cells[c]}" for c in varying or self.columns if resource.cells[c]]
                yield resource, ", ".join(cells[:_TELLING_CELLS])


def _are_names(cells: list[str], wordy: float = 0.8) -> bool:
    """Whether they mostly differ, hold words, and are short."""
    return (
        len(set(cells)) > max(1, _MOSTLY_DISTINCT * len(cells))
        and sum(bool(_WORD.search(cell)) and "://" not in cell for cell in cells) >= wordy * len(cells)
        and sum(map(len, cells)) <= _LONGEST_NAME * len(cells)
    )
