"""The Resources and Views tabs."""

from collections.abc import Iterator
from dataclasses import replace

from ersm.frontend import ANY, View, counted, limits, rounded_text
from ersm_tui.content.rows import Listing, Row, Section, fixed, heading
from ersm_tui.state.exploration import Exploration

_FIRST_VIEWS = 50


def resource_listing(state: Exploration) -> Listing:
    space, counts = state.space, state.lattice.counts
    sort, descending = state.sorting or (None, False)
    sample = next(space.pages(0, 8, sort, descending), None)
    if sample is None:
        return Listing([], "No resources.")
    # An id that merely repeats cells gives way to a column.
    id_column = next((name for name, cells in sample.cells.items() if cells == sample.ids or sample.is_keyless), None)
    others = [name for name in sample.cells if name != id_column]

    def make(start: int, stop: int) -> Iterator[Row]:
        for resource in space.resources(start, stop - start, sort, descending):
            first = resource.id if id_column is None else resource.cells[id_column]
            weight = [rounded_text(resource.weight)] * counts.is_weighted
            yield Row(resource.id, cells=[first, *weight, *(resource.cells[name] for name in others)])

    columns = [id_column or "id", *["weight"] * counts.is_weighted, *others]
    return Listing([Section(space.card, make)], name=(state.place.terms, state.sorting), columns=columns)


def view_listing(state: Exploration) -> Listing:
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

        def go(own: Exploration) -> Exploration:
            axes = tuple(dict.fromkeys(map(own.axis_for, concepts))) if 1 <= len(concepts) <= 3 else own.axes
            return replace(own.search([*scope, *view]), axes=axes)

        return Row(text, go=go, concept=concepts[0] if len(concepts) == 1 else None, note=text, cells=view)

    closed = wording.most_telling(wording.lowest(space.intent))
    shared = [concept_row(concept) for concept in closed if concept not in everywhere]
    if always := ", ".join(wording.concept(concept) for concept in closed if concept in everywhere):
        shared.append(Row(f"as all resources do: {always}", "dim", note=always))
    views = space.shortest_views(limits.IRREDUCIBLE_VIEWS if state.all_views else _FIRST_VIEWS)
    sections = [
        heading("Closed view: all they share"),
        fixed(*shared or [Row("nothing", "dim")]),
        heading("Irreducible views: the shortest ways here"),
        Section(len(views), lambda start, stop: map(view_row, views[start:stop])),
    ]
    if views.truncated:
        more = None if state.all_views else lambda own: replace(own, all_views=True)
        sections.append(
            fixed(Row(f"… cut at {counted(len(views), 'view')}" + "; list more" * bool(more), "dim", go=more))
        )
    facts = [f"card {space.card:,}, weight {rounded_text(space.weight)}, mean weight {rounded_text(space.mean_weight)}"]
    facts += [f"{name}: sum {rounded_text(m.sum)}, mean {rounded_text(m.mean)}" for name, m in space.measures.items()]
    return Listing(sections, " · ".join(facts), name=state.place.terms, start=1)
