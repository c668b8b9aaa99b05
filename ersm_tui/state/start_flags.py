"""The flags of `ersm-tui` that say what the Grid and the Resources show at the start: read, and written again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ersm.frontend import ErsmError, Sorting, parse_amounts, quoted_value, require_column, split_terms, unquoted
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.grid import GridSettings
from ersm_tui.state.ranking import RankSettings


class StartFlags(NamedTuple):
    tab: str | None = None
    by: Sequence[str] = ()
    measure: Sequence[str] = ()
    show: str | None = None
    share: str | None = None
    difference: str | None = None
    sort: str | None = None
    descending: bool = False
    ranking: RankSettings = RankSettings()

    @property
    def first_tab(self) -> str | None:
        """The Grid, if a flag is about it alone; the Resources, to be sorted."""
        is_grid = self.by or self.measure or self.show or self.share or self.difference
        return self.tab or ("grid" if is_grid else "resources" if self.sort else None)

    def applied(self, state: Exploration) -> Exploration:
        """The state with these flags. One that names nothing is refused now, before the screen opens."""
        lattice = state.lattice
        axes = tuple(lattice.schema.names[axis] for names in self.by for axis in lattice.parser.axes(names))
        pair = tuple(map(unquoted, split_terms(self.difference or "")))
        measures = tuple(self.measure) or (() if self.show else state.grid.measures)
        grid = GridSettings(measures, not self.show, self.show == "weight", self.share, difference=pair)
        if self.first_tab == "grid":
            grid = replace(grid, sort=self.sort, descending=self.descending)
        elif self.sort:
            column = require_column(self.sort, list(lattice.counts.columns), "--sort")
            state = replace(state, sorting=Sorting(column, self.descending))
        if len(axes) > 3 or len(pair) not in (0, 2):
            raise ErsmError("a grid has one to three axes, and a difference is of two columns")
        parse_amounts(measures, lattice.counts.columns)
        return replace(state, axes=axes, grid=grid, ranking=replace(self.ranking, ignore=())).ignoring(
            self.ranking.ignore
        )


def start_flags(state: Exploration, tab: str, is_first_tab: bool) -> list[str]:
    """The flags that give this target, tab and grid again."""
    grid, lattice = state.grid, state.lattice
    sort, descending = (grid.sort, grid.descending) if tab == "grid" else state.sorting or (None, False)
    has_usual_measures = grid.measures == GridSettings.usual(lattice).measures
    values = [
        ("target", state.target and state.target.name),
        *(("by", axis) for axis in state.axes),
        *(("measure", measure) for measure in grid.measures if not has_usual_measures),
        ("show", "weight" if grid.weighted else None if grid.shows_target else "rows"),
        ("share", grid.share),
        ("difference", len(grid.difference) == 2 and ",".join(map(quoted_value, grid.difference))),
        ("sort", sort),
    ]
    flags = [f"--{name}={value}" for name, value in values if value]
    if sort and descending:
        flags.append("--descending")
    if not is_first_tab or any(not flag.startswith("--target=") for flag in flags):
        flags.append(f"--tab={tab}")
    return [*flags, *state.ranking.arguments()]
