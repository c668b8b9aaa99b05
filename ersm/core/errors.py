"""Errors whose message is fit to show to a user as it is."""

from collections.abc import Callable, Iterable


class ErsmError(Exception):
    """Bad input or usage. The message names the cause."""


class LimitError(ErsmError):
    """The input or the work passed a stated limit."""


class TooManyRows(LimitError):
    """A grouped count has more rows than may be fetched. Asking about fewer columns may work."""

    def __init__(self, most_cells: int, advice: str = "narrow the space or choose --facets") -> None:
        super().__init__(most_cells, advice)
        self.most_cells, self._advice = most_cells, advice

    def __str__(self) -> str:
        return f"the distinct rows have over {self.most_cells:,} cells; {self._advice}"


class DatabaseError(ErsmError):
    """A database could not be reached or refused a query. Trying again may work."""


class Cancelled(Exception):
    """The caller gave up on the work."""


def suggestions(text: str, choices: Iterable[str], spell: Callable[[str], str] = str) -> str:
    """A sentence offering the choices nearest to a mistyped text, or nothing. `spell` prints a choice."""
    from rapidfuzz import fuzz, process

    near = process.extract(text[:100], list(choices), scorer=fuzz.WRatio, processor=str.lower, limit=4, score_cutoff=60)
    return f" Did you mean {'; '.join(spell(choice) for choice, _, _ in near)}?" if near else ""


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory; try a larger --min-card or fewer --facets"
    return str(error)
