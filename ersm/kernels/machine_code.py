"""Makes, caches and loads the machine code of kernels.

The code is kept as an object file. Loading that takes a tenth of the time that importing numba would.
"""

import atexit
import ctypes
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import xxhash

from ersm.core.errors import ErsmError
from ersm.core.files import replacing
from ersm.core.progress import report
from ersm.core.scratch import cache_folder
from ersm.kernels.program import ENTRY, Program, scalar_types, source_key

_SUM_BYTES = 8
_C_TYPES: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double, type(None): None}


class MachineCode:
    """A loaded object file. Calling it calls the entry function, without the GIL."""

    def __init__(self, program: Program, code: bytes) -> None:
        from llvmlite import binding as llvm

        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_machine()[0])
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        result, arguments = scalar_types(program.entry)
        kind = ctypes.CFUNCTYPE(_C_TYPES[result], ctypes.c_void_p, *(_C_TYPES[argument] for argument in arguments))
        self._function = kind(self._engine.get_function_address(ENTRY))

    def __call__(self, state: Any, *arguments: float) -> Any:
        words = [array.__array_interface__["data"][0] for array in state]
        words += [len(array) for array in state]
        words += [array.shape[-1] for array in state]
        return self._function((ctypes.c_int64 * len(words))(*words), *arguments)


_loaded: dict[Program, Future[MachineCode]] = {}
_loading = Lock()


def load(program: Program, name: str, announce: Callable[[str], None] | None = None) -> MachineCode:
    """The program's machine code. A caller that is interrupted leaves the compiler running for the next one."""
    with _loading:
        if (future := _loaded.get(program)) is None:
            future, path = Future(), _cached_file(program)
            if code := _read_if_whole(path):
                future.set_result(MachineCode(program, code))
            else:
                if announce:
                    announce(f"compiling {name}; this takes a few seconds, once")
                Thread(target=_compile_into, args=(future, program, name, path), daemon=True).start()
            _loaded[program] = future
    while not future.done():
        report(f"compiling {name}, once")
        wait([future], timeout=0.1)
    return future.result()


def is_any_cached(entry: Callable[..., Any]) -> bool:
    return any(cache_folder().glob(f"{source_key(entry)}-*.o"))


def this_machine() -> tuple[Any, str]:
    """LLVM's target, and a description of it, since machines can share a home folder."""
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, opt=3, jit=True)
    return machine, f"{machine.triple} {cpu} {features}"


def _compile_into(future: Future[MachineCode], program: Program, name: str, path: Path) -> None:
    try:
        code = _compile(program, name)
        _keep(path, code)
        future.set_result(MachineCode(program, code))
    except Exception as error:
        with _loading:
            del _loaded[program]  # so that a later call tries again
        future.set_exception(error)


def _compile(program: Program, name: str) -> bytes:
    """In a process of its own, as numba's settings are global. Left to itself, it would optimize every function."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    command, pipe = [sys.executable, "-P", "-m", "ersm.kernels.translation"], subprocess.PIPE
    # In a session of its own, it does not get the terminal's Ctrl-C.
    process = subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
    atexit.register(process.kill)
    code, messages = process.communicate(pickle.dumps(program))
    if process.returncode:
        trace = messages.decode(errors="replace").strip()
        cause = trace.rpartition("\n")[2] or f"status {process.returncode}"
        error = ErsmError(f"{name} could not be compiled: {cause}")
        error.add_note(trace)
        raise error
    return code


def _cached_file(program: Program) -> Path:
    variant = xxhash.xxh3_64_hexdigest(repr((this_machine()[1], program.fields, program.vectorize)).encode())
    return cache_folder() / f"{source_key(program.entry)}-{variant}.o"


def _keep(path: Path, code: bytes) -> None:
    with suppress(OSError, ErsmError):  # the next process then compiles again
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as file:
            file.write(code + xxhash.xxh3_64_digest(code))


def _read_if_whole(path: Path) -> bytes | None:
    with suppress(OSError):
        kept = path.read_bytes()
        if xxhash.xxh3_64_digest(kept[:-_SUM_BYTES]) == kept[-_SUM_BYTES:]:
            return kept[:-_SUM_BYTES]
    return None
