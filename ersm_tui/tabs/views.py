"""The Views tab: all that the resources share, and the shortest descriptions of exactly them."""

from collections.abc import Sequence
from dataclasses import replace

from ersm.frontend import ANY, View, counted, limits, rounded_text
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.rows import Listing, Row, Section, fixed, heading
from ersm_tui.panes.lists import ListPane
from ersm_tui.state.exploration import Exploration
from ersm_tui.tabs.grid import GridTab
from ersm_tui.tabs.tab import Tab

_FIRST_VIEWS = 50


class ViewsTab(Tab):
    title = "Views"
    pane: ListPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, ListPane(browser.worker)

    def load(self) -> None:
        state = self.browser.state
        self.pane.load((state.place, state.all_views), lambda: _listing(state))

    def footer(self) -> Sequence[str]:
        return "go", "search", "pin", "exclude", "switch:pane", "zoom"

    def go(self) -> bool:
        """A view of one to three concepts opens as a grid."""
        row = self.pane.row
        if row and row.go and 1 <= len(row.cells) <= 3:
            self.browser.step(row.go, lambda: self.browser.show_tab(GridTab))
            return True
        return False


def _listing(state: Exploration) -> Listing:
    space, wording, schema = state.space, state.wording, state.lattice.schema
    if not space.card:
        return Listing([], "No resources, so no views.")
    scope, everywhere = [clause.text for clause in space.lattice.scope], state.lattice.root.intent

    def concept_row(concept: int) -> Row:
        name = schema.names[concept]
        note = f"All resources with {name}"
        return Row(wording.concept(concept), go=lambda s: s.search([*scope, name]), concept=concept, note=note)

    def view_row(view: View) -> Row:
        concepts = [schema.finder.exact[name] for name in view]
        text = ", ".join([*scope, *map(wording.concept, concepts)]) or ANY

        def go(here: Exploration) -> Exploration:
            axes = tuple(dict.fromkeys(map(here.axis_for, concepts))) if 1 <= len(concepts) <= 3 else here.axes
            return replace(here.search([*scope, *view]), axes=axes)

        return Row(text, go=go, concept=concepts[0] if len(concepts) == 1 else None, note=text, cells=view)

    closed = wording.most_telling(wording.lowest(space.intent))
    shared = [concept_row(concept) for concept in closed if concept not in everywhere]
    if always := ", ".join(wording.concept(concept) for concept in closed if concept in everywhere):
        shared.append(Row(f"as all resources do: {always}", "dim", note=always))
    views = space.shortest_views(limits.IRREDUCIBLE_VIEWS if state.all_views else _FIRST_VIEWS)
    sections = [
        heading("Closed view: all they share"),
        fixed(*shared or [Row("nothing", "dim")]),
        heading("Irreducible views: short ways here"),
        Section(len(views), lambda start, stop: map(view_row, views[start:stop])),
    ]
    cut = f"… cut at {counted(len(views), 'view')}"
    if views.truncated and state.all_views:
        sections.append(fixed(Row(cut, "dim")))
    elif views.truncated:
        sections.append(fixed(Row(f"{cut}; list more", "dim", go=lambda here: replace(here, all_views=True))))
    facts = [f"card {space.card:,}, weight {rounded_text(space.weight)}, mean weight {rounded_text(space.mean_weight)}"]
    facts += [f"{name}: sum {rounded_text(m.sum)}, mean {rounded_text(m.mean)}" for name, m in space.measures.items()]
    return Listing(sections, " · ".join(facts), name=state.place.terms, start=1)


FEATURE = Feature(
    "Tabs",
    [
        Command(
            "views",
            "3",
            "the closed view and the irreducible views",
            lambda browser: browser.show_tab(ViewsTab),
            "intent closure generators common shared",
        ),
    ],
    tab=ViewsTab,
)
