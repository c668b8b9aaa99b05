"""Teaches numba a kernel's state and the `instructions`.

To numba, a state is one pointer, to the addresses, lengths and widths of its arrays. So no array is unpacked, no index
is tested for wrapping around, and LLVM is told that arrays never overlap.
"""

import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic, models, register_model, type_callable

from ersm.kernels import instructions
from ersm.kernels.program import Field

LOWERED: set[Callable[..., Any]] = set()  # the instructions that have machine code here

_WORD = ir.IntType(64)
_BLOCK = ir.VectorType(_WORD, instructions.BLOCK_WORDS)
_ADDRESS, _LENGTH, _WIDTH = range(3)


class StateType(types.Type):  # type: ignore[misc]
    def __init__(self, fields: tuple[Field, ...]) -> None:
        super().__init__("state")
        self.fields = {field.name: _FieldType(field, position, len(fields)) for position, field in enumerate(fields)}


class _FieldType(types.Type):  # type: ignore[misc]
    def __init__(self, field: Field, position: int, field_count: int) -> None:
        super().__init__(field.name)
        self.layout, self.position, self.field_count = field, position, field_count
        self.stored = types.uint8 if field.dtype == "bool" else getattr(types, field.dtype)
        self.value = types.float64 if isinstance(self.stored, types.Float) else types.int64


register_model(StateType)(models.OpaqueModel)
register_model(_FieldType)(models.OpaqueModel)
lower_getattr_generic(StateType)(lambda context, builder, state_type, state, name: state)
type_callable(operator.getitem)(lambda _: lambda field, at: field.value if isinstance(field, _FieldType) else None)
type_callable(operator.setitem)(lambda _: lambda field, at, new: types.none if isinstance(field, _FieldType) else None)
type_callable(len)(lambda _: lambda field: types.int64 if isinstance(field, _FieldType) else None)


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> _FieldType:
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


def _element(context: Any, builder: Any, signature: Any, state: Any, index: Any, argument: int = 0) -> Any:
    """The address of `field[index]`, whose two types are those of the `signature` from `argument` on."""
    field, index_type = signature.args[argument : argument + 2]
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


def _instruction(function: Callable[..., Any], result: Any, *arguments: Any) -> Callable[[Any], Any]:
    """Registers the decorated code generator for `function`. An argument of `_FieldType` is any array."""

    def typer(*given: Any, **_: Any) -> Any:
        return result(*(actual if kind is _FieldType else kind for kind, actual in zip(arguments, given, strict=True)))

    typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _: typer)
    LOWERED.add(function)
    return cast(Callable[[Any], Any], lower_builtin(function, *arguments))


def _intrinsic(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


_INT = types.int64
_instruction(instructions.lowest_bit, _INT, _INT)(lambda _, builder, __, given: builder.cttz(*given, cgutils.true_bit))
_instruction(instructions.count_bits, _INT, _INT)(lambda _, builder, __, given: builder.ctpop(*given))
_instruction(instructions.shift_left, _INT, _INT, _INT)(lambda _, builder, __, given: builder.shl(*given))
_instruction(instructions.shift_right, _INT, _INT, _INT)(lambda _, builder, __, given: builder.lshr(*given))
_instruction(instructions.sqrt, types.float64, types.float64)(
    lambda _, builder, __, given: _intrinsic(builder, "sqrt.f64", ir.DoubleType(), *given)
)
if llvm.get_host_cpu_features().get("bmi2"):  # elsewhere, its Python is compiled
    _instruction(instructions.extract_bits, _INT, _INT, _INT)(
        lambda _, builder, __, given: _intrinsic(builder, "x86.bmi.pext.64", _WORD, *given)
    )


@_instruction(instructions.prefetch, types.none, _FieldType, _INT)
def _prefetch(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    address = builder.bitcast(_element(context, builder, signature, *given), cgutils.voidptr_t)
    _intrinsic(builder, "prefetch.p0", ir.VoidType(), address, *map(cgutils.int32_t, (0, 3, 1)))  # read, keep, data
    return context.get_dummy_value()


@_instruction(instructions.choose, _INT, _INT, _INT, _INT)
def _choose(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", given[0], _WORD(0)), *given[1:])
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@_instruction(instructions.move_down, types.none, _FieldType, _INT, _INT, _INT)
def _move_down(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    state, to, start, length = given
    ends = (_element(context, builder, signature, state, at) for at in (to, start))
    cgutils.raw_memmove(builder, *ends, length, signature.args[0].stored.bitwidth // 8)
    return context.get_dummy_value()


@_instruction(instructions.sum_where, types.float64, _FieldType, _INT, _FieldType, _INT, _INT)
def _sum_where(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    state, first, _, start, length = given
    lanes = ir.VectorType(ir.DoubleType(), 64)
    sums = cgutils.alloca_once_value(builder, lanes(None))
    with cgutils.for_range(builder, length) as loop:
        word = builder.load(_element(context, builder, signature, state, builder.add(start, loop.index), 2))
        values = _element(context, builder, signature, state, builder.add(first, builder.mul(loop.index, _WORD(64))))
        added = builder.fadd(builder.load(sums), builder.load(builder.bitcast(values, lanes.as_pointer()), align=8))
        is_set = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
        builder.store(builder.select(is_set, added, builder.load(sums)), sums)
    total = builder.load(sums)
    while half := total.type.count // 2:
        halves = (ir.VectorType(cgutils.int32_t, half)(list(range(low, low + half))) for low in (0, half))
        total = builder.fadd(*(builder.shuffle_vector(total, total, positions) for positions in halves))
    return builder.extract_element(total, cgutils.int32_t(0))


@contextmanager
def _each_common_block(context: Any, builder: Any, signature: Any, given: Any) -> Iterator[tuple[Any, Any]]:
    """A loop over the bitmaps that `given` names. Yields the first one's block, and what the last two share there."""
    state, *starts, length = given
    with cgutils.for_range_slice(builder, _WORD(0), length, _WORD(instructions.BLOCK_WORDS)) as (at, _):
        elements = (_element(context, builder, signature, state, builder.add(start, at)) for start in starts)
        blocks = [builder.bitcast(element, _BLOCK.as_pointer()) for element in elements]
        loaded = (_apart(builder.load(block, align=8), signature.args[0].name) for block in blocks[-2:])
        yield blocks[0], builder.and_(*loaded)


@_instruction(instructions.count_common, _INT, _FieldType, _INT, _INT, _INT)
def _count_common(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    counts, lanes = cgutils.alloca_once_value(builder, _BLOCK(None)), f"v{instructions.BLOCK_WORDS}i64"
    with _each_common_block(context, builder, signature, given) as (_, common):
        builder.store(builder.add(builder.load(counts), _intrinsic(builder, f"ctpop.{lanes}", _BLOCK, common)), counts)
    return _intrinsic(builder, f"vector.reduce.add.{lanes}", _WORD, builder.load(counts))


@_instruction(instructions.intersect, types.none, _FieldType, _INT, _INT, _INT, _INT)
def _intersect(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    with _each_common_block(context, builder, signature, given) as (target, common):
        _apart(builder.store(common, target, align=8), signature.args[0].name)
    return context.get_dummy_value()
