"""The public lattice. Each analysis lives in a package of its own, and has one thin method here."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

from ersm.backends.protocols import Counts
from ersm.core.errors import ErsmError
from ersm.core.notes import caveats_among
from ersm.diagram.diagram import Diagram
from ersm.explore.columns import ColumnConcepts
from ersm.explore.expressions import pandas_expression, sql_where, tests_of
from ersm.explore.lookups import matching_names, text_matches
from ersm.explore.navigator import Navigator
from ersm.explore.similar import Similar, similar_resources
from ersm.explore.space import Space
from ersm.explore.vocabulary import LISTED
from ersm.findings.comparing import compare
from ersm.findings.comparison import Comparison
from ersm.findings.ranking import Findings, RankOptions, find_ignored, rank
from ersm.findings.target import Target, likely_targets, read_target
from ersm.grid.grid import Grid, make_grid
from ersm.index import store
from ersm.model.names import quoted
from ersm.rules.modes import find_rules
from ersm.rules.rule import Rules

_PICTURED_SPACES = 100


class Lattice(Navigator):
    """The spaces of at least `min_card` resources. Make one with `ersm.build` or `ersm.open`."""

    @property
    def caveats(self) -> list[str]:
        """Those of `notes` that change what the data means: what reading skipped, merged or guessed."""
        return caveats_among(self.notes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of a database."""
        self.counts.close()

    def refreshed(self) -> Lattice:
        """The lattice of a database table as it is now."""
        return self._over(self.whole.counts.refreshed())

    def recounted(self) -> Lattice:
        """Like `refreshed`, but quicker: the concepts stay as they are, and only the counts are forgotten."""
        return self._over(self.whole.counts.recounted())

    def _over(self, counts: Counts) -> Lattice:
        if counts is self.whole.counts:
            return self.whole
        return Lattice(counts, self.min_card, notes=self.notes, listed=self.listed)

    @property
    def has_changed(self) -> bool:
        """Whether counts of a live table have contradicted each other. If so, use `recounted()` or `refreshed()`."""
        return self.counts.has_changed

    def save(self, path: str | os.PathLike[str]) -> None:
        if self._mined is None:
            raise ErsmError("only a mined lattice can be saved; ersm.build mines one")
        store.save(Path(path).expanduser(), self.counts.context_of(()), self._mined.mined)

    @cached_property
    def _column_concepts(self) -> ColumnConcepts:
        return ColumnConcepts(self.whole)

    def target(self, target: Target | str | Iterable[object]) -> Target:
        """Reads a target: a SPACE, for its rate; or a column of numbers, bare or as `mean(COLUMN)`, for its mean."""
        if isinstance(target, Target):
            return target if target.lattice is self.whole else self.target(target.name)
        return read_target(self.whole, self._column_concepts, target.terms if isinstance(target, Space) else target)

    def likely_targets(self, space: Space) -> list[str]:
        """Targets that vary in the space, the likeliest to be wanted first."""
        self._lattice_of(space)
        is_list_likely = self.whole.listed and self.target(LISTED).population(space).varies
        likely = likely_targets(space, self._column_concepts)
        return [LISTED, *likely] if is_list_likely else likely

    def rank(
        self,
        space: Space,
        target: Target | str | Iterable[object],
        low: bool = False,
        depth: int = 3,
        top: int = 20,
        min_size: int = 10,
        ignore: str | Iterable[str] = (),
        plain: bool = False,
        on_partial: Callable[[Findings], None] | None = None,
    ) -> Findings:
        """The groups of the space in which the target is highest, or with `low` lowest.

        `on_partial` gets the findings of each lesser depth, to show meanwhile.
        """
        self._lattice_of(space)
        options = RankOptions(low, depth, top, min_size, ignore, plain)
        return rank(space, self.target(target), self._column_concepts, options, on_partial)

    def ignorable(self, name: str) -> str:
        """A column or a tag for `rank` to ignore, as ersm spells it. It raises if there is none of that name."""
        found = find_ignored(self.whole, self._column_concepts, name)
        return quoted(found) if isinstance(found, str) else self.schema.names[found]

    def compare(self, a: Space, b: Space | None = None) -> Comparison:
        """What tells A from B, or from all other resources. The two may have different scopes."""
        for space in (a,) if b is None else (a, b):
            self._lattice_of(space)
        return compare(a, b, self._column_concepts)

    def rules(
        self,
        space: Space | str | Iterable[object] = (),
        min_size: int | str | None = None,
        min_confidence: float | None = None,
        then: str | None = None,
        depth: int | None = None,
        broken: bool = False,
        plain: bool = False,
        basis: bool = False,
        columns: bool = False,
        limit: int | None = None,
    ) -> Rules:
        """The rules among a space's resources that improve on every more general one, the strongest evidence first.

        At least `min_size` resources follow each (10), and `min_confidence` of those with its premise (0.9). `then`
        fixes the conclusion, `depth` bounds the premise (3), and `broken` keeps rules with exceptions. Instead, `plain`
        gives every rule, `basis` the Duquenne–Guigues basis, and `columns` the columns that determine another.
        """
        among = space if isinstance(space, Space) else self.search(space)
        self._lattice_of(among)
        if limit is not None and limit < 0:
            raise ErsmError("a limit cannot be negative")
        rules = find_rules(among, min_size, min_confidence, then, depth, broken, plain, basis, columns)
        return rules if limit is None else rules[:limit]

    def grid(
        self,
        space: Space,
        by: str | Iterable[object],
        measure: str | Iterable[str] | None = None,
        target: Target | str | Iterable[object] | None = None,
    ) -> Grid:
        """The space split by the children of one to three concepts. A measure is a column, or such as `median(x)`."""
        self._lattice_of(space)
        return make_grid(space, by, measure, None if target is None else self.target(target))

    def similar(self, name: object, top: int = 10) -> Similar:
        """The resources nearest to the one with that id, by the Jaccard distance of their concepts."""
        return similar_resources(self.root, str(name), top)

    def find_text(self, space: Space, text: str) -> list[tuple[str, int]]:
        """The terms `column~text` that find something in the space, each with its card; most first."""
        return text_matches(self._lattice_of(space).counts, space.label, text) if space.card else []

    def find_names(self, space: Space, text: str, limit: int = 20) -> list[tuple[str, int | None]]:
        """The ids that hold a text, best first, each with how many resources of the space have it: None if live."""
        return matching_names(self._lattice_of(space).counts, space.label, text, limit) if space.card else []

    def sql_where(self, space: Space | str | Iterable[object]) -> str:
        """A space, or a SPACE, as the condition of a SQL `WHERE` on its table."""
        return sql_where(self.whole.counts, tests_of(self.root, space))

    def pandas_expression(self, space: Space | str | Iterable[object]) -> str:
        """A space, or a SPACE, as Python that takes its rows from a data frame named `df`."""
        return pandas_expression(self.whole.counts, tests_of(self.root, space))

    def diagram(self, around: Space | None = None, steps: int = 1, bottom: bool = True) -> Diagram:
        """The line diagram of the whole lattice, with its empty `bottom`; or of the spaces within `steps` of one."""
        if around is None:
            return Diagram(self.spaces(), bottom)
        return Diagram(self.neighbourhood(around, steps), False)

    def _repr_svg_(self) -> str | None:
        """A notebook shows a small lattice as its diagram. Showing one never queries a database."""
        spaces = None if self.counts.is_live else self.spaces_if_few(_PICTURED_SPACES)
        return Diagram(spaces, True).svg() if spaces else None
