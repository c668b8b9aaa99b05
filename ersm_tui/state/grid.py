"""What the Grid tab shows, and how it is laid out."""

from dataclasses import dataclass

from ersm.frontend import Lattice, quoted


@dataclass(frozen=True)
class GridSettings:
    """These are the flags of `ersm grid`. With no measures and no target, a cell shows its size."""

    measures: tuple[str, ...] = ()
    shows_target: bool = True
    weighted: bool = False
    share: str | None = None
    sort: str | None = None
    descending: bool = False
    difference: tuple[str, ...] = ()  # two columns; or the first, while the second is being chosen

    @classmethod
    def usual(cls, lattice: Lattice) -> "GridSettings":
        """The mean of each of the source's measures."""
        return cls(tuple(f"mean({quoted(column)})" for column in lattice.counts.measures))
