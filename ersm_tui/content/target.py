"""The target on screen: its headline, its column in every list, and the orders that sort by it."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ersm.frontend import Array, Effect, Population, Spaces, Target, counted, integers
from ersm_tui.content.rows import Column, Row
from ersm_tui.lines import Line
from ersm_tui.state.exploration import TARGET_ORDERS, Exploration

_RATE_WIDTH, _MEAN_WIDTH = 4, 5
_RARE = 0.01  # of the rows


def target_headlines(state: Exploration) -> list[Line]:
    """Such as "target Churn=Yes: 43% here, 27% overall"."""
    if state.target is None:
        return []
    here, overall = state.target.population(state.space), state.target.overall
    line = [(" target ", "dim"), (state.target.name, "heading"), (": ", "")]
    if state.space.card == state.lattice.root.card:
        line.append((f"{overall.text(overall.mean)} overall", ""))
    elif not here.card:
        line.append((f"no value here, {overall.text(overall.mean)} overall", ""))
    else:
        effect = overall.effects(np.array([here.card]), np.array([here.sum]))[0]
        line += [(here.text(here.mean), effect_style(effect)), (f" here, {overall.text(overall.mean)} overall", "")]
        if effect.could_be_chance and effect.difference:
            line.append((" · could be chance", "dim"))
    if 0 < here.card < state.space.card:
        line.append((f" · missing in {counted(state.space.card - here.card, 'row')}", "dim"))
    return [line]


def effect_style(effect: Effect) -> str:
    if effect.could_be_chance or not effect.difference:
        return "dim"
    return "higher" if effect.difference > 0 else "lower"


def brief_text(population: Population, number: float | None, signed: bool = False) -> str:
    """A rate, or a mean in at most five characters. Means have the same decimals, as many as their spread calls for."""
    if number is None or population.is_rate or math.isnan(number):
        return population.text(number, signed)
    sign, size = "−" if number < 0 else "+" if signed else "", abs(number)
    decimals = max(0, 2 - math.floor(math.log10(population.sd or size or 1)))
    spellings = [f"{size:,.{digits}f}" for digits in range(min(decimals, 3), -1, -1)]
    if decimals > 3 and size:  # so small that rounding could leave only zeros
        spellings = [spelling for spelling in spellings if spelling.strip("0.")]
    for power, unit in enumerate("kMGT", 1):
        if size >= 0.9995 * 1000**power:
            spellings += [f"{size / 1000**power:.{digits}f}{unit}" for digits in (2, 1, 0)]
    spellings.append(f"{size:.0e}".replace("e-0", "e-"))
    return sign + next((each for each in spellings if len(sign + each) <= _MEAN_WIDTH), spellings[-1])


def effect_cell(population: Population, effect: Effect) -> Line:
    """The rate or mean and its difference from the whole, such as "43%  +16". It is dim if that could be chance."""
    style, width = effect_style(effect), _RATE_WIDTH if population.is_rate else _MEAN_WIDTH
    difference = brief_text(population, effect.difference, signed=True) if effect.difference else ""
    mean = brief_text(population, effect.mean)
    if style == "dim" and effect.difference:
        return [(f"{mean} {difference:>{width}}", "chance")]
    return [(mean, "dim" if style == "dim" else ""), (f" {difference:>{width}}", style)]


def target_columns(state: Exploration) -> list[Column]:
    if state.target is None:
        return []
    width = _RATE_WIDTH if state.target.is_rate else _MEAN_WIDTH
    return [Column(f"{state.target.noun} {'diff':>{width}}", 2 * width + 1, partial(_cells, state))]


def _cells(state: Exploration, rows: Sequence[Row]) -> list[Line]:
    """The effects of a page are tested together, which costs little more than one."""
    assert state.target is not None
    here, cells = state.target.population(state.space), {}
    spaces, concepts, columns = {}, {}, {}
    for at, row in enumerate(rows):
        if row.space:
            spaces[at] = row.space
        elif row.lacks is not None:
            cells[at] = effect_cell(here, here.without(row.lacks))
        elif row.concept is not None and row.card:
            concepts[at] = row.concept
        elif row.concept is not None and row.card is None and len(values := _common_values(state, row.concept)) > 1:
            columns[at] = values
    effects = state.target.effects_from(state.space, list(spaces.values()))
    if concepts:
        effects += here.by_concept().take(integers(concepts.values()))
    cells.update((at, effect_cell(here, effect)) for at, effect in zip([*spaces, *concepts], effects, strict=True))
    if columns:
        cells.update(zip(columns, _range_cells(here, list(columns.values())), strict=True))
    return [cells.get(at, []) for at in range(len(rows))]


def _common_values(state: Exploration, column: int) -> Array:
    """The values just under a column, by rising mean. Rare ones would only stretch its range."""
    assert state.target is not None
    here, values = state.target.population(state.space), _values_of(state.target, column)
    values = values[here.by_concept().cards[values] > _RARE * here.card]
    return np.asarray(values[np.argsort(here.by_concept().means[values], kind="stable")])


def _values_of(target: Target, column: int) -> Array:
    """The values just under a column, unless they give the target away."""
    values = target.lattice.schema.children[column]
    return np.asarray(values[~target.is_excluded[values]])


def _range_cells(here: Population, columns: Sequence[Array]) -> Iterator[Line]:
    """From the lowest to the highest among each folded column's values; dim if even its strongest could be chance."""
    effects = here.by_concept()
    strongest = effects.take(integers(values[np.abs(effects.z[values]).argmax()] for values in columns))
    for values, effect in zip(columns, strongest, strict=True):
        low, high = effects.means[values[[0, -1]]].tolist()
        yield [
            (span_text(here, low, high, partial(brief_text, here)), "chance" if effect.could_be_chance else "heading")
        ]


def column_note(state: Exploration, column: int) -> str:
    """Names the ends of the range that a folded column shows, such as "rate 2.8% in Two year to 43% in Monthly"."""
    if state.target is None or len(values := _common_values(state, column)) < 2:
        return ""
    here, concepts = state.target.population(state.space), state.lattice.schema.concepts
    ends = [f"{brief_text(here, here.by_concept().means[end])} in {concepts[end].value}" for end in values[[0, -1]]]
    return f" · {state.target.noun} {' to '.join(ends)}"


def span_text(population: Population, low: float, high: float, text: Callable[[float], str]) -> str:
    """Such as "63–69%", or "−3 to 12"."""
    if population.is_rate:
        return f"{text(low).removesuffix('%')}–{text(high)}"
    return f"{text(low)} to {text(high)}"


def target_orders(state: Exploration) -> dict[str, str]:
    """The orders that a target adds to a list's own, each with its meaning."""
    if state.target is None:
        return {}
    return {order: f"{order} {state.target.noun} of {state.target.name} first" for order in TARGET_ORDERS}


def sorted_concepts(state: Exploration, concepts: Array, order: str) -> Array | None:
    """Columns by how much the target varies among their values, then the rest by the target, with its own last.

    None unless `order` is one of `target_orders`.
    """
    if state.target is None or order not in TARGET_ORDERS:
        return None
    target, here = state.target, state.target.population(state.space)
    is_column = state.lattice.schema.is_bare[concepts]
    columns, others = concepts[is_column].tolist(), concepts[~is_column]
    columns.sort(key=lambda column: -here.by_concept().take(_values_of(target, column)).spread)
    concepts = np.concatenate([integers(columns), others[here.by_concept().take(others).order(order == "lowest")]])
    return concepts[np.argsort(target.is_excluded[concepts], kind="stable")]


def space_order(state: Exploration, spaces: Spaces, order: str) -> Array | None:
    """Positions in the list's arrays, by the target. None unless `order` is one of `target_orders`."""
    if state.target is None or order not in TARGET_ORDERS:
        return None
    return state.target.order_of(state.space, spaces, order == "lowest")
