"""A program that reads a pickled `Program`, turns it into machine code with numba, and prints the object file."""

import pickle
import sys
from types import FunctionType

import numba
from llvmlite import binding as llvm
from numba import types
from numba.extending import register_jitable

from ersm.kernels.lowering import LOWERED, StateType
from ersm.kernels.machine_code import this_machine
from ersm.kernels.program import ENTRY, Program, globals_reached, scalar_types

_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # the code must need nothing of numba's when it runs
_SCALARS = {int: types.int64, float: types.float64, type(None): types.void}
_MATH_LIBRARY = {"exp", "log", "log1p", "log2", "pow", "sqrt"}


def translate(program: Program) -> bytes:
    """An object file that has the program's entry as a C function."""
    for function in {value for value in globals_reached(program.entry).values() if isinstance(value, FunctionType)}:
        if function not in LOWERED:
            register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    result, arguments = scalar_types(program.entry)
    kind = _SCALARS[result](StateType(program.fields), *(_SCALARS[argument] for argument in arguments))
    compiled = numba.cfunc(kind, **_OPTIONS)(program.entry)
    module, (machine, _) = llvm.parse_assembly(compiled.inspect_llvm()), this_machine()
    for function in module.functions:
        if function.name == compiled.native_name:
            function.name = ENTRY
        elif not function.is_declaration:
            function.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = program.vectorize
    tuning.loop_interleaving = program.vectorize
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    called = {function.name for function in module.functions if function.is_declaration}
    if missing := [name for name in called - _MATH_LIBRARY if not name.startswith("llvm.")]:
        raise RuntimeError(f"the kernel calls {missing}, which need numba's runtime")
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    sys.stdout.buffer.write(translate(pickle.load(sys.stdin.buffer)))
