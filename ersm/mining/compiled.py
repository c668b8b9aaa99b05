"""Runs the kernel: interpreted while the work is small, then as machine code.

The code is kept as an object file. Loading that takes a tenth of the time that importing numba would.
"""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar, cast

import platformdirs
import xxhash

from ersm.core.errors import ErsmError
from ersm.core.files import replacing
from ersm.mining import layout
from ersm.mining.kernel import phases
from ersm.mining.kernel.state import WORK, State

# Interpreting stops once it has cost about what loading the machine code costs, or a good part of compiling it.
WORK_BEFORE_LOADING = 150_000
WORK_BEFORE_COMPILING = 4_000_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_INTERPRETED_SLICE = 30_000
ENTRY = "advance"
_SUM_BYTES = 8


class Runner:
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        is_kept = any(_cache_folder().glob(f"{_source_key()}-*.o"))
        self._work_left = WORK_BEFORE_LOADING if is_kept else WORK_BEFORE_COMPILING

    @property
    def is_compiled(self) -> bool:
        return self._work_left <= 0 or bool(_MachineCode.loaded)

    @property
    def has_second_core(self) -> bool:
        return self.is_compiled and CORES > 1

    def expect(self, work: int) -> None:
        """Skips interpreting when a single step is known to be too much for it."""
        if work > self._work_left:
            self._work_left = 0

    def advance(self, s: State, work: int) -> None:
        if self.is_compiled:
            addresses = (ctypes.c_void_p * len(s))(*(field.__array_interface__["data"][0] for field in s))
            _MachineCode.of(f"u{s.items.itemsize}", self._announce).advance(addresses, work)
        else:
            # A memoryview yields Python integers: faster than numpy's, and they never wrap around.
            phases.advance(State(*(cast(Any, field.data) for field in s)), min(work, _INTERPRETED_SLICE))
            self._work_left -= int(s.registers[WORK])


class _MachineCode:
    loaded: ClassVar[dict[str, "_MachineCode"]] = {}
    _loading = Lock()

    @classmethod
    def of(cls, rank_type: str, announce: Callable[[str], None]) -> "_MachineCode":
        with cls._loading:
            if rank_type not in cls.loaded:
                cls.loaded[rank_type] = cls(rank_type, announce)
        return cls.loaded[rank_type]

    def __init__(self, rank_type: str, announce: Callable[[str], None]) -> None:
        from llvmlite import binding as llvm

        machine, name = this_machine()
        path = _cache_folder() / f"{_source_key()}-{name}-{rank_type}.o"
        if (code := _read_if_whole(path)) is None:
            purpose = "" if rank_type == layout.rank_type(0) else f" for over {layout.NARROW_RANKS:,} concepts"
            announce(f"compiling the miner{purpose}; this takes a few seconds, once")
            _keep(path, code := _compile(rank_type))
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        address = self._engine.get_function_address(ENTRY)
        self.advance = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(address)  # it lets other threads run


def this_machine() -> tuple[Any, str]:
    """LLVM's target, and a name for it, since machines can share a home folder."""
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, opt=3, jit=True)
    return machine, xxhash.xxh3_64_hexdigest(f"{machine.triple} {cpu} {features}".encode())


def _compile(rank_type: str) -> bytes:
    """In a process of its own, as numba's settings are global. Left to itself, it would optimize every function."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", "ersm.mining.translation", rank_type]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ErsmError(f"the miner could not be compiled: {cause or f'status {done.returncode}'}")
    return done.stdout


def _cache_folder() -> Path:
    return Path(os.environ.get("ERSM_CACHE_DIR") or platformdirs.user_cache_path("ersm"))


@cache
def _source_key() -> str:
    package = Path(__file__).parent
    sources = [*sorted(package.rglob("*.py")), package.with_name("core") / "arrays.py"]
    return xxhash.xxh3_64_hexdigest(b"".join(source.read_bytes() for source in sources))


def _keep(path: Path, code: bytes) -> None:
    with suppress(OSError, ErsmError):  # the next build then compiles again
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as file:
            file.write(code + xxhash.xxh3_64_digest(code))


def _read_if_whole(path: Path) -> bytes | None:
    with suppress(OSError):
        kept = path.read_bytes()
        if xxhash.xxh3_64_digest(kept[:-_SUM_BYTES]) == kept[-_SUM_BYTES:]:
            return kept[:-_SUM_BYTES]
    return None
