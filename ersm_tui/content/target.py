"""The target on screen: its headline, its column in every list, and the orders that sort by it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ersm.frontend import Array, Effect, Population, Spaces, counted
from ersm_tui.content.rows import Column, Row
from ersm_tui.lines import Line
from ersm_tui.state.exploration import Exploration

TARGET_ORDERS = ("highest", "lowest")
_RATE_WIDTH, _MEAN_WIDTH = 4, 5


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
    """`Population.text`, in at most five characters."""
    text = population.text(number, signed)
    if number is None or population.is_rate or len(text) <= _MEAN_WIDTH:
        return text
    sign = "−" if number < 0 else "+" if signed else ""
    thousands = min(4, max(0, int(np.log10(abs(number) * 1.0006)) // 3))
    size, unit = abs(number) / 1000**thousands, ("", "k", "M", "G", "T")[thousands]
    spellings = [f"{sign}{size:.{digits}g}{unit}" for digits in (3, 2, 1)]
    spellings.append(f"{sign}{abs(number):.0e}".replace("e-0", "e-").replace("e+", "e"))
    return next((each for each in spellings if len(each) <= _MEAN_WIDTH and "e+" not in each), spellings[-1])


def effect_cell(population: Population, effect: Effect) -> Line:
    """The rate or mean and its difference from the whole, such as "43%  +16". It is dim if that could be chance."""
    style, width = effect_style(effect), _RATE_WIDTH if population.is_rate else _MEAN_WIDTH
    difference = brief_text(population, effect.difference, signed=True) if effect.difference else ""
    return [(brief_text(population, effect.mean), "dim" if style == "dim" else ""), (f" {difference:>{width}}", style)]


def target_columns(state: Exploration) -> list[Column]:
    if state.target is None:
        return []
    width = _RATE_WIDTH if state.target.is_rate else _MEAN_WIDTH
    return [Column(f"{state.target.noun} {'diff':>{width}}", 2 * width + 1, partial(_cells, state))]


def _cells(state: Exploration, rows: Sequence[Row]) -> list[Line]:
    assert state.target is not None
    here = state.target.population(state.space)
    of_spaces = iter(state.target.effects_from(state.space, [row.space for row in rows if row.space]))

    def cell(row: Row) -> Line:
        if row.space:
            return effect_cell(here, next(of_spaces))
        if row.lacks is not None:
            return effect_cell(here, here.without(row.lacks))
        return effect_cell(here, here.by_concept()[row.concept]) if row.card and row.concept is not None else []

    return [cell(row) for row in rows]


def target_orders(state: Exploration) -> dict[str, str]:
    """The orders that a target adds to a list's own, each with its meaning."""
    if state.target is None:
        return {}
    return {order: f"{order} {state.target.noun} of {state.target.name} first" for order in TARGET_ORDERS}


def sorted_concepts(state: Exploration, concepts: Array, order: str) -> Array | None:
    """The concepts by the target, with its own last. None unless `order` is one of `target_orders`."""
    if state.target is None or order not in TARGET_ORDERS:
        return None
    effects = state.target.population(state.space).by_concept()
    concepts = concepts[effects.order(order == "lowest", concepts)]
    return concepts[np.argsort(np.isin(concepts, state.target.excluded), kind="stable")]


def space_order(state: Exploration, spaces: Spaces, order: str) -> Array | None:
    """Positions in the list's arrays, by the target. None unless `order` is one of `target_orders`."""
    if state.target is None or order not in TARGET_ORDERS:
        return None
    return state.target.effects_of_list(state.space, spaces).order(order == "lowest")
