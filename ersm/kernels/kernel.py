"""Runs a kernel: interpreted while the work is small, then as machine code."""

import os
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from ersm.kernels import machine_code
from ersm.kernels.program import Field, Program, scalar_types

# Interpreting stops once it has cost about what loading the machine code costs, or a good part of compiling it.
WORK_BEFORE_LOADING = 150_000
WORK_BEFORE_COMPILING = 4_000_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _field(name: str, dtype: Any, position: int) -> Field:
    return Field(name, dtype.name, position)  # numpy works out a dtype's name anew each time


def contiguous_fields(state: Any) -> tuple[Field, ...]:
    """The layout of a state whose arrays lie apart."""
    fields = []
    for position, (name, array) in enumerate(zip(state._fields, state, strict=True)):
        if not array.flags.c_contiguous:
            raise ValueError(f"the array {name} is not contiguous")
        fields.append(_field(name, array.dtype, position))
    return tuple(fields)


class Kernel:
    """An entry function, as the package describes it.

    `name` is shown while it is compiled. `vectorize` suits long, simple loops. `layout` gives the fields of a state,
    for a kernel that interleaves its arrays.
    """

    def __init__(
        self,
        entry: Callable[..., Any],
        name: str,
        *,
        vectorize: bool = False,
        layout: Callable[[Any], tuple[Field, ...]] = contiguous_fields,
    ) -> None:
        self._entry, self._name, self._vectorize, self._layout = entry, name, vectorize, layout
        self._work = 0

    @cached_property
    def _most_interpreted(self) -> int:
        return WORK_BEFORE_LOADING if machine_code.is_any_cached(self._entry) else WORK_BEFORE_COMPILING

    @property
    def is_compiled(self) -> bool:
        """Whether `run` uses machine code, which lets other threads run meanwhile."""
        return self._work > self._most_interpreted

    def expect(self, work: int) -> None:
        """Adds to the work that this process has for the kernel, in steps of an inner loop."""
        self._work += work

    def prepare(self, state: Any, announce: Callable[[str], None] | None = None) -> None:
        """Loads any machine code that `run` would use on such a state. Call it before sharing work among threads."""
        if self.is_compiled:
            machine_code.load(self._program(state), self._name, announce)

    def run(self, state: Any, *arguments: float, work: int = 0) -> Any:
        """Calls the entry function, and returns its result. `work` is as in `expect`."""
        self.expect(work)
        program = self._program(state)
        if self.is_compiled:
            return machine_code.load(program, self._name)(state, *arguments)
        # A memoryview yields Python numbers: faster than numpy's, and they never wrap around.
        plain = [kind(argument) for kind, argument in zip(scalar_types(self._entry)[1], arguments, strict=True)]
        return self._entry(type(state)(*(array.data for array in state)), *plain)

    def _program(self, state: Any) -> Program:
        return Program(self._entry, self._layout(state), self._vectorize)
