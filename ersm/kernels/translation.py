"""A program that reads a pickled `Program`, turns it into machine code with numba, and prints the object file.

To numba, a state is one pointer, to the addresses, lengths and widths of its arrays. So no array is unpacked, no index
is tested for wrapping around, and LLVM is told that arrays never overlap.
"""

import operator
import pickle
import sys
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from ersm.kernels import instructions
from ersm.kernels.machine_code import this_machine
from ersm.kernels.program import ENTRY, Field, Program, globals_reached, scalar_types

_WORD = ir.IntType(64)
_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # the code must need nothing of numba's when it runs
_SCALARS = {int: types.int64, float: types.float64, type(None): types.void}
_MATH_LIBRARY = {"exp", "log", "log1p", "log2", "pow", "sqrt"}
_ADDRESS, _LENGTH, _WIDTH = range(3)


class _StateType(types.Type):  # type: ignore[misc]
    def __init__(self, fields: tuple[Field, ...]) -> None:
        super().__init__("state")
        self.fields = {field.name: _FieldType(field, position, len(fields)) for position, field in enumerate(fields)}


class _FieldType(types.Type):  # type: ignore[misc]
    def __init__(self, field: Field, position: int, field_count: int) -> None:
        super().__init__(field.name)
        self.layout, self.position, self.field_count = field, position, field_count
        self.stored = types.uint8 if field.dtype == "bool" else getattr(types, field.dtype)
        self.value = types.float64 if isinstance(self.stored, types.Float) else types.int64


register_model(_StateType)(models.OpaqueModel)
register_model(_FieldType)(models.OpaqueModel)
lower_getattr_generic(_StateType)(lambda context, builder, state_type, state, name: state)
type_callable(operator.getitem)(lambda _: lambda field, at: field.value if isinstance(field, _FieldType) else None)
type_callable(operator.setitem)(lambda _: lambda field, at, new: types.none if isinstance(field, _FieldType) else None)
type_callable(len)(lambda _: lambda field: types.int64 if isinstance(field, _FieldType) else None)


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StateType

    def generic_resolve(self, state: _StateType, name: str) -> _FieldType:
        return state.fields[name]


infer_getattr(_Fields)


def _apart(access: Any, name: str) -> Any:
    """Marks a load or store as touching only the memory of that name."""
    add = access.module.add_metadata
    kind = add([name, add(["ersm"]), _WORD(0)])
    access.set_metadata("tbaa", add([kind, kind, _WORD(0)]))
    return access


def _describing(builder: Any, field: _FieldType, state: Any, what: int, kind: Any = _WORD) -> Any:
    """Loads the address, the length or the width of an array."""
    position = field.layout.base if what == _ADDRESS else field.position
    word = builder.gep(builder.bitcast(state, kind.as_pointer()), [_WORD(what * field.field_count + position)])
    return _apart(builder.load(word), "the state")


def _element(context: Any, builder: Any, signature: Any, state: Any, index: Any) -> Any:
    """The address of `field[index]`, where `signature` starts with the types of those two."""
    field, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, index), index_type, strict=True)
        row, column = (context.cast(builder, part, kind, types.int64) for part, kind in parts)
        at = builder.add(builder.mul(row, _describing(builder, field, state, _WIDTH)), column)
    else:
        at = context.cast(builder, index, index_type, types.int64)
    at = builder.add(builder.mul(at, _WORD(field.layout.stride)), _WORD(field.layout.offset))
    base = _describing(builder, field, state, _ADDRESS, context.get_data_type(field.stored).as_pointer())
    return builder.gep(base, [at], inbounds=True)


def _get(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    field = signature.args[0]
    value = _apart(builder.load(_element(context, builder, signature, *given)), field.name)
    return context.cast(builder, value, field.stored, field.value)


def _set(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    field = signature.args[0]
    value = context.cast(builder, given[2], signature.args[2], field.stored)
    _apart(builder.store(value, _element(context, builder, signature, *given[:2])), field.name)
    return context.get_dummy_value()


lower_builtin(operator.getitem, _FieldType, types.Any)(_get)
lower_builtin(operator.setitem, _FieldType, types.Any, types.Any)(_set)
lower_builtin(len, _FieldType)(
    lambda _, builder, signature, given: _describing(builder, signature.args[0], given[0], _LENGTH)
)


def _prefetch(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    address = builder.bitcast(_element(context, builder, signature, *given), cgutils.voidptr_t)
    arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, into every cache, as data
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
    return context.get_dummy_value()


def _choose(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", given[0], _WORD(0)), *given[1:])
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _sqrt(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    return builder.call(builder.module.declare_intrinsic("llvm.sqrt", [ir.DoubleType()]), given)


type_callable(instructions.sqrt)(lambda _: lambda number: types.float64(types.float64))
lower_builtin(instructions.sqrt, types.float64)(_sqrt)
type_callable(instructions.prefetch)(lambda _: lambda field, at: types.none)
lower_builtin(instructions.prefetch, _FieldType, types.int64)(_prefetch)
type_callable(instructions.choose)(lambda _: lambda condition, if_so, if_not: types.int64)
lower_builtin(instructions.choose, types.int64, types.int64, types.int64)(_choose)
type_callable(instructions.lowest_bit)(lambda _: lambda mask: types.int64)
lower_builtin(instructions.lowest_bit, types.int64)(
    lambda _, builder, __, given: builder.cttz(*given, cgutils.true_bit)
)
type_callable(instructions.count_bits)(lambda _: lambda mask: types.int64)
lower_builtin(instructions.count_bits, types.int64)(lambda _, builder, __, given: builder.ctpop(*given))


def translate(program: Program) -> bytes:
    """An object file that has the program's entry as a C function."""
    for function in {value for value in globals_reached(program.entry).values() if isinstance(value, FunctionType)}:
        if function.__module__ != instructions.__name__:
            register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    result, arguments = scalar_types(program.entry)
    kind = _SCALARS[result](_StateType(program.fields), *(_SCALARS[argument] for argument in arguments))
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
