"""What a cross table shows of each cell: its size, a measure, the target, or a share."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median

from ersm.core.errors import ErsmError
from ersm.core.text import rounded_text, tidy
from ersm.findings.target import Target
from ersm.grid.amounts import Amount
from ersm.grid.cells import TOTAL, At, Cell, Cells

SHARES = ("row", "column", "all")
_SAMPLED_CELLS = 1000
Number = float | None


def _plain_text(number: Number, signed: bool) -> str:
    return ("+" if signed and number and number > 0 else "") + rounded_text(number)


def _text_for(values: Iterable[Number]) -> Callable[[Number, bool], str]:
    """Writes numbers with equally many decimals, so that they line up: enough for three digits of a typical one."""
    sizes = [abs(value) for value in values if value]
    typical = median(sizes) if sizes else 1
    if all(size % 1 == 0 for size in sizes) or not 1e-6 < typical < 1e15:
        return _plain_text
    decimals = max(0, 2 - math.floor(math.log10(typical)))
    return lambda number, signed: "-" if number is None else f"{number:{'+' if signed else ''}z,.{decimals}f}"


def _share_text(number: Number, signed: bool) -> str:
    """A difference of two shares is in points."""
    return "-" if number is None else f"{100 * number:+.1f}" if signed else f"{number:.1%}"


@dataclass(frozen=True, eq=False)
class Figure:
    """A number for each place of a grid. `beside` is the count that it rests on."""

    name: str
    value: Callable[[At], Number]
    text: Callable[[Number, bool], str] = _plain_text  # the flag asks for a signed difference
    beside: "Figure | None" = None
    adds_up: bool = False
    is_target: bool = False


def _reader(cells: Cells, read: Callable[[Cell], Number], empty: Number) -> Callable[[At], Number]:
    return lambda at: read(cells.by_place[at]) if at in cells.by_place else empty


def _measured(cells: Cells, amount: Amount) -> Figure:
    function = str(amount.function)
    empty = 0 if function in ("sum", "count", "distinct") else None
    beside = _measured(cells, Amount("count", amount.column)) if function in ("mean", "median") else None
    value = _reader(cells, lambda cell: cell.measures[amount.column][function], empty)
    text = _text_for(value(cell.at) for cell in cells.cells[:_SAMPLED_CELLS])
    return Figure(amount.name, value, text, beside, adds_up=function in ("sum", "count"))


def target_title(target: Target) -> str:
    """`rate(Churn=Yes)` or `mean(price)`."""
    return target.name if isinstance(target.variable, str) else f"rate({target.name})"


def _target(cells: Cells) -> list[Figure]:
    if cells.target is None:
        return []
    count = Figure("count", _reader(cells, lambda cell: cell.target.card if cell.target else 0, 0), adds_up=True)
    value = _reader(cells, lambda cell: cell.target.mean if cell.target else None, None)
    return [Figure(target_title(cells.target), value, cells.target.population(cells.space).text, count, is_target=True)]


def _share(cells: Cells, base: Figure, share: str) -> Figure:
    """Of the total of the row, the column or the whole slice."""
    if share not in SHARES:
        raise ErsmError(f"a share is of one of {', '.join(SHARES)}, not of {share!r}")
    if share == "row" and len(cells.axes) == 1:
        raise ErsmError("with one axis, each row is all of itself; ask for the share of all")
    totalled = {"row": (1,), "column": (0,), "all": (0, 1)}[share]

    def value(at: At) -> Number:
        whole = base.value(tuple(TOTAL if number in totalled else heading for number, heading in enumerate(at)))
        return tidy((base.value(at) or 0) / whole) if whole else None

    name = f"share of {share}" if base.name == "card" else f"share of {share} in {base.name}"
    return Figure(name, value, _share_text, base)


def size_figure(cells: Cells, by_weight: bool) -> Figure:
    if by_weight:
        return Figure("weight", _reader(cells, lambda cell: cell.weight, 0), adds_up=True)
    return Figure("card", _reader(cells, lambda cell: cell.card, 0), adds_up=True)


def figures_of(cells: Cells, share: str | None, by_weight: bool) -> list[Figure]:
    """The target and the measures, or else the size. A share is of the first that adds up, and comes first."""
    size = size_figure(cells, by_weight)
    amounts = dict.fromkeys(part for amount in cells.amounts for part in amount.expanded())
    named = {figure.name: figure for figure in _target(cells)}  # a measure may be the target again
    figures = [*named.values(), *(_measured(cells, amount) for amount in amounts if amount.name not in named)]
    if share is None:
        return figures or [size]
    base = next((figure for figure in figures if figure.adds_up), size)
    return [_share(cells, base, share), *(figure for figure in figures if figure is not base)]
