"""Runs the miner's kernel for one build."""

from collections.abc import Callable

from ersm.kernels import CORES, Kernel
from ersm.mining import layout
from ersm.mining.kernel import phases
from ersm.mining.kernel.state import WORK, State

_INTERPRETED_SLICE = 30_000
_KERNEL = Kernel(phases.advance, "the miner", layout=lambda state: layout.fields(f"u{state.items.itemsize}"))


class Runner:
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce

    def has_second_core(self, s: State) -> bool:
        """Whether another thread can work on a state like this one, without waiting for the compiler."""
        _KERNEL.prepare(s, self._announce)
        return _KERNEL.is_compiled and CORES > 1

    def expect(self, work: int) -> None:
        """Skips interpreting when the next step is known to be too much for it."""
        _KERNEL.expect(work)

    def advance(self, s: State, work: int) -> None:
        """Does about `work` of the state's phase."""
        _KERNEL.prepare(s, self._announce)
        _KERNEL.run(s, work if _KERNEL.is_compiled else min(work, _INTERPRETED_SLICE))
        _KERNEL.expect(int(s.registers[WORK]))
