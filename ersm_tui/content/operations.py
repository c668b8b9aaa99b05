"""The operations whose results the lattice panel lists."""

from collections.abc import Callable
from typing import NamedTuple

from ersm.frontend import ErsmError, Space, Spaces, no_spaces
from ersm_tui.state.exploration import Exploration


class Operation(NamedTuple):
    meaning: str
    results: Callable[[Exploration], Spaces]  # runs on the worker
    is_near: bool = False  # it starts from the current space and takes δ; the others take the marks


def _near(meaning: str, find: Callable[[Exploration], Callable[[Space, float, bool], Spaces]]) -> Operation:
    return Operation(meaning, lambda state: find(state)(state.space, state.delta, state.weighted), is_near=True)


def _operands(state: Exploration, name: str, only_two: bool = False) -> list[Space]:
    if len(state.operands) < 2 or (only_two and len(state.operands) > 2):
        count = "one or two spaces" if only_two else "one or more spaces"
        raise ErsmError(f"{name} needs {count} marked: Space marks the one under the cursor")
    return state.operands


def _join(state: Exploration) -> Spaces:
    return state.lattice.join(*_operands(state, "join")).alone()


def _meet(state: Exploration) -> Spaces:
    met = state.lattice.meet(*_operands(state, "meet"))
    return met.alone() if met else no_spaces(state.lattice)


def _interval(state: Exploration) -> Spaces:
    return state.lattice.interval(*_operands(state, "interval", only_two=True))


OPERATIONS = {
    "expand": _near("the largest supersets nearer than δ", lambda state: state.lattice.expand),
    "shrink": _near("the smallest subsets nearer than δ", lambda state: state.lattice.shrink),
    "maxsim": _near("the largest overlapping spaces nearer than δ", lambda state: state.lattice.maxsim),
    "join": Operation("the smallest space that contains the marked", _join),
    "meet": Operation("the resources that the marked share", _meet),
    "interval": Operation("every space between the marked two", _interval),
}
