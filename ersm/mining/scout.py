"""Runs the scout on a second thread. `kernel.scouting` says what it finds."""

from concurrent.futures import Executor

from ersm.mining.buffers import Buffers
from ersm.mining.kernel import state as k
from ersm.mining.rows import RootRows
from ersm.mining.runner import Runner

_SLICE = 300_000
WORK_A_PAIR = 12  # with less, linking costs more than counting, and a replay would save little


class Scout:
    def __init__(self, rows: RootRows, search: Buffers, runner: Runner, thread: Executor) -> None:
        self._search, self._runner = search, runner
        self._is_wanted = True
        self.bytes_used = 0
        self.finished = thread.submit(self._run, rows)

    def stop(self) -> None:
        self._is_wanted = False

    def _run(self, rows: RootRows) -> Buffers:
        buffers = Buffers(rows, int(self._search.state.registers[k.MIN_CARD]), scout_depth=1)
        registers, work = buffers.state.registers, 0
        while self._is_wanted and registers[k.PHASE] != k.DONE and work >= WORK_A_PAIR * registers[k.PAIR_TOP]:
            if registers[k.SCOUTED] <= self._search.state.frames[1, k.CURSOR] + 1:
                break
            buffers.grow()
            self._runner.advance(buffers.state, _SLICE)
            work += int(registers[k.WORK])
            self.bytes_used = buffers.bytes_used
        return buffers
