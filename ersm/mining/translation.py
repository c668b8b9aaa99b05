"""A program that turns the kernel into machine code, with numba, and prints the object file.

To numba, a `State` is one pointer, to the addresses of its fields. So no array is unpacked, no index is tested for
wrapping around, and LLVM is told that fields never overlap.
"""

import inspect
import operator
import sys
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

from ersm.mining import layout
from ersm.mining.compiled import ENTRY, this_machine
from ersm.mining.kernel import finish, instructions, lists, masks, pairs, phases, scouting, search, sorting
from ersm.mining.kernel.state import FRAME_FIELDS, State

_WORD = ir.IntType(64)
_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # the code must need nothing of numba's when it runs


class _StateType(types.Type):  # type: ignore[misc]
    """Named by the type of its ranks."""


class _FieldType(types.Type):  # type: ignore[misc]
    def __init__(self, rank_type: str, name: str) -> None:
        super().__init__(f"{name} with {rank_type}")
        own = name.removeprefix("scout_")
        table = next(table for table in layout.tables(rank_type) if own in table.names)
        field = table.allocate(1)[own]
        self.stored = numba.from_dtype(field.dtype)
        self.value = types.float64 if self.stored == types.float64 else types.int64
        self.stride = table.record.itemsize // field.itemsize
        # Fields that share the address of their table need fewer of the processor's registers.
        self.address = State._fields.index(table.names[0] if own == name else name)
        self.offset = field.ctypes.data % layout.CACHE_LINE // field.itemsize if own == name else 0


register_model(_StateType)(models.OpaqueModel)
register_model(_FieldType)(models.OpaqueModel)
lower_getattr_generic(_StateType)(lambda context, builder, state_type, state, name: state)
type_callable(operator.getitem)(lambda _: lambda field, at: field.value if isinstance(field, _FieldType) else None)
type_callable(operator.setitem)(lambda _: lambda field, at, new: types.none if isinstance(field, _FieldType) else None)


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StateType

    def generic_resolve(self, state: _StateType, name: str) -> _FieldType:
        return _FieldType(state.name, name)


infer_getattr(_Fields)


def _apart(access: Any, name: str) -> Any:
    """Marks a load or store as touching only the memory of that name."""
    add = access.module.add_metadata
    kind = add([name, add(["ersm"]), _WORD(0)])
    access.set_metadata("tbaa", add([kind, kind, _WORD(0)]))
    return access


def _element(context: Any, builder: Any, field: _FieldType, state: Any, at: Any) -> Any:
    if at.type != _WORD:
        depth, column = cgutils.unpack_tuple(builder, at)
        at = builder.add(builder.mul(depth, _WORD(FRAME_FIELDS)), column)
    addresses = builder.bitcast(state, context.get_data_type(field.stored).as_pointer().as_pointer())
    table = _apart(builder.load(builder.gep(addresses, [_WORD(field.address)])), "addresses")
    return builder.gep(table, [builder.add(builder.mul(at, _WORD(field.stride)), _WORD(field.offset))], inbounds=True)


def _get(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    field = signature.args[0]
    value = _apart(builder.load(_element(context, builder, field, *given)), field.name)
    return context.cast(builder, value, field.stored, field.value)


def _set(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    field = signature.args[0]
    value = context.cast(builder, given[2], signature.args[2], field.stored)
    _apart(builder.store(value, _element(context, builder, field, *given[:2])), field.name)
    return context.get_dummy_value()


lower_builtin(operator.getitem, _FieldType, types.Any)(_get)
lower_builtin(operator.setitem, _FieldType, types.Any, types.Any)(_set)


def _prefetch(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    address = builder.bitcast(_element(context, builder, signature.args[0], *given), cgutils.voidptr_t)
    arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, into every cache, as data
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
    return context.get_dummy_value()


def _choose(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", given[0], _WORD(0)), *given[1:])
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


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


for _module in (finish, lists, masks, pairs, scouting, search, sorting):
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__:
            register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(_function)


def translate(rank_type: str) -> bytes:
    """An object file that has `phases.advance` as a C function."""
    compiled = numba.cfunc(types.void(_StateType(rank_type), types.int64), **_OPTIONS)(phases.advance)
    module, (machine, _) = llvm.parse_assembly(compiled.inspect_llvm()), this_machine()
    for function in module.functions:
        if function.name == compiled.native_name:
            function.name = ENTRY
        elif not function.is_declaration:
            function.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False  # the loops are short
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    needed = [own.name for own in module.functions if own.is_declaration and not own.name.startswith("llvm.")]
    assert not needed, f"the kernel calls {needed}"
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    sys.stdout.buffer.write(translate(sys.argv[1]))
