"""Runs the kernel: interpreted while the work is small, then compiled by numba."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import platformdirs
import xxhash

from ersm.mining.kernel import finish, lists, masks, pairs, search, state
from ersm.mining.kernel.state import WORK, State

_KERNEL = (finish, lists, masks, pairs, search, state)

# Interpreting stops once it has cost about what loading the compiled kernel costs, or a good part of compiling it.
WORK_BEFORE_LOADING = 150_000
WORK_BEFORE_COMPILING = 3_000_000
_INTERPRETED_SLICE = 30_000
_COMPILED_SLICE = 5_000_000


class Runner:
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        self._is_cached = any(_cache_folder().glob("*/*.nbc"))
        self._work_left = WORK_BEFORE_LOADING if self._is_cached else WORK_BEFORE_COMPILING

    @property
    def is_compiled(self) -> bool:
        return self._work_left <= 0 or _compiled.cache_info().currsize > 0

    def expect(self, work: int) -> None:
        """Skips interpreting when a single step is known to be too much for it."""
        if work > self._work_left:
            self._work_left = 0

    def advance(self, s: State, work: int = _COMPILED_SLICE) -> None:
        if not self.is_compiled:
            # A memoryview yields Python integers: faster than numpy's, and they never wrap around.
            search.advance(State(*(cast(Any, array.data) for array in s)), min(work, _INTERPRETED_SLICE))
            self._work_left -= int(s.registers[WORK])
            return
        if not self._is_cached and not _compiled.cache_info().currsize:
            self._announce("compiling the miner; this takes a few seconds, once")
        _compiled()(s, work)


@cache
def _cache_folder() -> Path:
    """Named by the kernel's source, as numba's cache misses a change to a function in another file."""
    source = b"".join(Path(str(module.__file__)).read_bytes() for module in _KERNEL) + Path(__file__).read_bytes()
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("ersm")
    return Path(base) / f"kernel-{xxhash.xxh3_64_hexdigest(source)}"


@cache
def _compiled() -> Callable[[State, int], None]:
    import numba
    from numba.cpython.unsafe.numbers import trailing_zeros
    from numba.extending import overload, register_jitable

    # The kernel allocates nothing, so it can do without reference counts on its many arrays.
    options = {"_nrt": False, "error_model": "numpy"}
    helper = {**options, "forceinline": True, "no_cfunc_wrapper": True}
    overload(masks.lowest_bit, jit_options=helper, strict=False)(lambda mask: lambda mask: trailing_zeros(mask))
    for module in _KERNEL:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__ and function not in (masks.lowest_bit, search.advance):
                register_jitable(**helper)(function)

    with suppress(OSError):
        _cache_folder().mkdir(parents=True, exist_ok=True)
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())
    try:
        jit = numba.njit(nogil=True, no_cfunc_wrapper=True, cache=os.access(_cache_folder(), os.W_OK), **options)
        return cast(Callable[[State, int], None], jit(search.advance))
    finally:
        numba.config.CACHE_DIR = usual_folder
