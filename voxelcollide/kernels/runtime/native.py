"""The compiled meaning of `memory.py`, and of arithmetic on vectors: numba types, and the LLVM IR behind them.

A table is an address and a length; a record and a list are an address. Indices are checked under NUMBA_BOUNDSCHECK=1.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, get_args, get_origin

from llvmlite import ir
from numba.core import cgutils, config, imputils, types
from numba.core.typeconv import Conversion
from numba.core.typing import signature, templates
from numba.extending import NativeValue, lower_builtin, models, register_model, typeof_impl, unbox

from voxelcollide.kernels.runtime import memory
from voxelcollide.kernels.runtime.memory import Layout, layout_of

Emit = Callable[..., Any]

BYTE, WORD = ir.IntType(8), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
SPAN = ir.LiteralStructType([ADDRESS, WORD])  # rows, count
HEAP_SPAN = ir.LiteralStructType([ADDRESS, WORD, WORD])  # rows, count, capacity
NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean, type(None): types.none}
NARROW = {"H": types.uint16, "i": types.int32, "f": types.float32}


class RecordType(types.Type):  # type: ignore[misc]
    def __init__(self, hint: Any) -> None:
        self.hint = hint
        super().__init__(f"{hint.__module__}.{hint.__name__}")

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, RecordType) and issubclass(self.hint, other.hint) else None


class RowsType(types.IterableType):  # type: ignore[misc]
    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"{type(self).__name__}[{row!r}]")

    @property
    def iterator_type(self) -> CursorType:
        return CursorType(self.row)


class TableType(RowsType):
    pass


class ListType(RowsType):
    pass


class CursorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"Cursor[{row!r}]", type_of(row))


def type_of(hint: Any) -> Any:
    """The numba type of an annotation."""
    if hint in NUMBERS:
        return NUMBERS[hint]
    if get_origin(hint) is tuple:
        return types.BaseTuple.from_types([type_of(part) for part in get_args(hint)])
    return _type_in(layout_of(hint))


def _type_in(layout: Layout) -> Any:
    if layout.kind == "number":
        return NUMBERS[layout.hint]
    if layout.kind == "value":
        return types.BaseTuple.from_types([_type_in(field.layout) for field in layout.fields.values()], layout.hint)
    if layout.kind in ("record", "reference"):
        return RecordType(layout.hint)
    return ListType(layout.hint) if layout.kind == "list" else TableType(layout.hint)


def _represent(numba_type: type, llvm_type: Any) -> None:
    class Model(models.PrimitiveModel):  # type: ignore[misc]
        def __init__(self, manager: Any, instance: Any) -> None:
            super().__init__(manager, instance, llvm_type)

    register_model(numba_type)(Model)


_represent(RecordType, ADDRESS)
_represent(TableType, SPAN)
_represent(ListType, ADDRESS)
_represent(CursorType, SPAN.as_pointer())
typeof_impl.register(memory.RecordClass, lambda record, _: types.TypeRef(RecordType(record)))


def _lowers(function: Any, *argument_types: Any) -> Callable[[Emit], Emit]:
    register: Callable[[Emit], Emit] = lower_builtin(function, *argument_types)
    return register


def _types(function: Any, rule: Callable[..., Any]) -> None:
    """Type calls of `function` by `rule`, which gives a signature, or something false where it does not apply."""

    @templates.infer_global(function)
    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return rule(*arguments) or None


# Loads and stores


def _offset(builder: Any, address: Any, size: Any) -> Any:
    return builder.gep(address, [WORD(size) if isinstance(size, int) else size], inbounds=True)


def _pointer(builder: Any, address: Any, llvm_type: Any) -> Any:
    return builder.bitcast(address, llvm_type.as_pointer())


def _span(builder: Any, rows: Any, count: Any) -> Any:
    return builder.insert_value(builder.insert_value(SPAN(ir.Undefined), rows, 0), count, 1)


def _stored_type(layout: Layout) -> Any:
    return NARROW.get(layout.dtype.char, NUMBERS[layout.hint]) if layout.kind == "number" else _type_in(layout)


def _load(context: Any, builder: Any, layout: Layout, address: Any) -> Any:
    if layout.kind in ("record", "list"):
        return address
    if layout.kind == "rows":
        return _span(builder, address, WORD(layout.size // memory.size_of(layout.hint)))
    if layout.kind == "value":
        parts = [_load(context, builder, part, _offset(builder, address, at)) for at, part in layout.fields.values()]
        return context.make_tuple(builder, _type_in(layout), parts)
    stored = _stored_type(layout)
    value = context.unpack_value(builder, stored, _pointer(builder, address, context.get_data_type(stored)), align=1)
    return context.cast(builder, value, stored, _type_in(layout))


def _store(context: Any, builder: Any, layout: Layout, address: Any, value: Any) -> Any:
    if layout.kind in ("record", "list", "rows"):
        raise TypeError(f"a kernel cannot assign a whole {layout.kind} of {layout.hint!r}")
    if layout.kind == "value":
        for index, (at, part) in enumerate(layout.fields.values()):
            _store(context, builder, part, _offset(builder, address, at), builder.extract_value(value, index))
    else:
        stored = _stored_type(layout)
        value = context.cast(builder, value, _type_in(layout), stored)
        context.pack_value(builder, stored, value, _pointer(builder, address, context.get_data_type(stored)), align=1)
    return context.get_dummy_value()


# Records


@templates.infer_getattr
class _RecordFields(templates.AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        field = layout_of(record.hint).fields.get(name)
        return field and _type_in(field.layout)


def _get_field(context: Any, builder: Any, record: RecordType, address: Any, name: str) -> Any:
    at, layout = layout_of(record.hint).fields[name]
    return _load(context, builder, layout, _offset(builder, address, at))


def _set_field(context: Any, builder: Any, call: Any, arguments: Any, name: str) -> Any:
    at, layout = layout_of(call.args[0].hint).fields[name]
    value = context.cast(builder, arguments[1], call.args[1], _type_in(layout))
    return _store(context, builder, layout, _offset(builder, arguments[0], at), value)


def _as_base(context: Any, builder: Any, record: RecordType, base: RecordType, address: Any) -> Any:
    if not issubclass(record.hint, base.hint):
        raise TypeError(f"a {record} was passed for a {base}")
    return address


imputils.lower_cast(RecordType, RecordType)(_as_base)
imputils.lower_getattr_generic(RecordType)(_get_field)
imputils.lower_setattr_generic(RecordType)(_set_field)
_types(memory.local, lambda record: signature(record.instance_type, record))
_types(memory.release, lambda record: signature(types.none, record))
_types(memory.float32, lambda _: signature(types.float64, types.float64))


@_lowers(memory.local, types.TypeRef)
def _local(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    layout = layout_of(call.return_type.hint)
    with builder.goto_entry_block():
        address = builder.bitcast(builder.alloca(ir.ArrayType(WORD, layout.size // 8)), ADDRESS)
    for at, field in layout.fields.values():
        if field.kind != "rows":
            cgutils.memset(builder, _offset(builder, address, at), WORD(field.size), 0)
    return address


@_lowers(memory.release, RecordType)
def _release(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    for at, field in layout_of(call.args[0].hint).fields.values():
        if field.kind == "list":
            header = _offset(builder, arguments[0], at)
            _call_c(builder, "PyMem_RawFree", ir.VoidType(), builder.load(_pointer(builder, header, ADDRESS)))
            cgutils.memset(builder, header, WORD(field.size), 0)
    return context.get_dummy_value()


@_lowers(memory.float32, types.float64)
def _float32(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return builder.fpext(builder.fptrunc(arguments[0], ir.FloatType()), ir.DoubleType())


def _call_c(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


# Tables and lists

_types(len, lambda rows: isinstance(rows, RowsType) and signature(types.int64, rows))
_types(operator.getitem, lambda rows, _: isinstance(rows, RowsType) and signature(type_of(rows.row), rows, types.int64))
_types(
    operator.setitem,
    lambda rows, *_: isinstance(rows, RowsType) and signature(types.none, rows, types.int64, type_of(rows.row)),
)


@templates.infer_getattr
class _RowsMethods(templates.AttributeTemplate):  # type: ignore[misc]
    key = RowsType

    def generic_resolve(self, rows: RowsType, name: str) -> Any:
        row = type_of(rows.row)
        methods = {
            (TableType, "part"): (rows, types.int64, types.int64),
            (TableType, "prefetch"): (types.none, types.int64),
            (ListType, "append"): (types.none, row),
            (ListType, "grow"): (row,),
            (ListType, "truncate"): (types.none, types.int64),
        }
        if (type(rows), name) not in methods:
            return None

        class Typing(templates.AbstractTemplate):  # type: ignore[misc]
            key = f"rows.{name}"

            def generic(self, arguments: Any, keywords: Any) -> Any:
                return signature(*methods[type(rows), name], recvr=rows)

        return types.BoundFunction(Typing, rows)


def _rows_and_count(builder: Any, rows: RowsType, value: Any) -> tuple[Any, Any]:
    span = builder.load(_pointer(builder, value, SPAN)) if isinstance(rows, ListType) else value
    return builder.extract_value(span, 0), builder.extract_value(span, 1)


def _check_index(context: Any, builder: Any, index: Any, count: Any) -> None:
    if config.BOUNDSCHECK:
        outside = builder.or_(builder.icmp_signed("<", index, WORD(0)), builder.icmp_signed(">=", index, count))
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(builder, IndexError, ("kernel index out of range",))


def _row_address(builder: Any, rows: Any, first: Any, index: Any) -> Any:
    return _offset(builder, first, builder.mul(index, WORD(memory.size_of(rows.row)), flags=["nsw"]))


def _checked_row(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    first, count = _rows_and_count(builder, call.args[0], arguments[0])
    _check_index(context, builder, arguments[1], count)
    return _row_address(builder, call.args[0], first, arguments[1])


@_lowers(len, RowsType)
def _length(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return _rows_and_count(builder, call.args[0], arguments[0])[1]


@_lowers(operator.getitem, RowsType, types.int64)
def _get_row(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return _load(context, builder, layout_of(call.args[0].row), _checked_row(context, builder, call, arguments))


@_lowers(operator.setitem, RowsType, types.int64, types.Any)
def _set_row(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    address = _checked_row(context, builder, call, arguments)
    return _store(context, builder, layout_of(call.args[0].row), address, arguments[2])


@_lowers("rows.part", TableType, types.int64, types.int64)
def _part(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    table, start, wanted = arguments
    first, count = _rows_and_count(builder, call.args[0], table)
    _check_index(context, builder, start, builder.add(builder.sub(count, wanted), WORD(1)))
    return _span(builder, _row_address(builder, call.args[0], first, start), wanted)


@_lowers("rows.prefetch", TableType, types.int64)
def _prefetch(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    offset = builder.mul(arguments[1], WORD(memory.size_of(call.args[0].row)))
    row = builder.gep(builder.extract_value(arguments[0], 0), [offset])
    for_reading, keep_cached, as_data = map(ir.IntType(32), (0, 3, 1))
    _call_c(builder, "llvm.prefetch.p0", ir.VoidType(), row, for_reading, keep_cached, as_data)
    return context.get_dummy_value()


@_lowers("rows.grow", ListType)
def _grow(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    header = _pointer(builder, arguments[0], HEAP_SPAN)
    first, count, capacity = (cgutils.gep_inbounds(builder, header, 0, index) for index in range(3))
    used = builder.load(count)
    with cgutils.if_unlikely(builder, builder.icmp_signed("==", used, builder.load(capacity))):
        room = builder.add(builder.add(used, used), WORD(32))
        size = builder.mul(room, WORD(memory.size_of(call.args[0].row)))
        moved = _call_c(builder, "PyMem_RawRealloc", ADDRESS, builder.load(first), size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, moved)):
            context.call_conv.return_user_exc(builder, MemoryError, ("a collision query ran out of memory",))
        builder.store(moved, first)
        builder.store(room, capacity)
    builder.store(builder.add(used, WORD(1)), count)
    return _row_address(builder, call.args[0], builder.load(first), used)


@_lowers("rows.append", ListType, types.Any)
def _append(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return _store(context, builder, layout_of(call.args[0].row), _grow(context, builder, call, arguments), arguments[1])


@_lowers("rows.truncate", ListType, types.int64)
def _truncate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    count = cgutils.gep_inbounds(builder, _pointer(builder, arguments[0], HEAP_SPAN), 0, 1)
    _check_index(context, builder, arguments[1], builder.add(builder.load(count), WORD(1)))
    builder.store(arguments[1], count)
    return context.get_dummy_value()


@_lowers("getiter", RowsType)
def _start_loop(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return cgutils.alloca_once_value(builder, _span(builder, *_rows_and_count(builder, call.args[0], arguments[0])))


def _next_row(context: Any, builder: Any, call: Any, arguments: Any, result: Any) -> None:
    cursor, rest = call.args[0], builder.load(arguments[0])
    first, count = builder.extract_value(rest, 0), builder.extract_value(rest, 1)
    more = builder.icmp_signed(">", count, WORD(0))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_load(context, builder, layout_of(cursor.row), first))
        second = _row_address(builder, cursor, first, WORD(1))
        builder.store(_span(builder, second, builder.sub(count, WORD(1))), arguments[0])


_lowers("iternext", CursorType)(imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_row))


# Arguments from Python. The caller holds each buffer until the kernel returns.


def _receive_buffer(unboxer: Any, value: Any) -> tuple[Any, Any, Any]:
    """The address and size of a contiguous buffer, and whether asking for them failed."""
    builder, view = unboxer.builder, unboxer.pyapi.alloca_buffer()
    status = _call_c(builder, "PyObject_GetBuffer", ir.IntType(32), value, view, ir.IntType(32)(0))
    address, _, size = cgutils.unpack_tuple(
        builder, builder.load(_pointer(builder, view, ir.LiteralStructType([ADDRESS, ADDRESS, WORD]))), 3
    )
    failed = cgutils.is_not_null(builder, status)
    with builder.if_then(builder.not_(failed), likely=True):
        unboxer.pyapi.release_buffer(view)
    return address, size, failed


def _receive_table(table: TableType, value: Any, unboxer: Any) -> Any:
    address, size, failed = _receive_buffer(unboxer, value)
    count = unboxer.builder.udiv(size, WORD(memory.size_of(table.row)))
    return NativeValue(_span(unboxer.builder, address, count), is_error=failed)


def _receive_record(record: RecordType, value: Any, unboxer: Any) -> Any:
    builder, (address, size, failed) = unboxer.builder, _receive_buffer(unboxer, value)
    is_short = builder.and_(builder.not_(failed), builder.icmp_signed("<", size, WORD(memory.size_of(record.hint))))
    with cgutils.if_unlikely(builder, is_short):
        unboxer.pyapi.err_set_string("PyExc_TypeError", f"the buffer is too small for a {record}")
    return NativeValue(address, is_error=builder.or_(failed, is_short))


unbox(TableType)(_receive_table)
unbox(RecordType)(_receive_record)


# Arithmetic on NamedTuples of floats that define it in Python: vector + vector, vector * number, and so on.


def _is_vector(candidate: Any) -> bool:
    return isinstance(candidate, types.NamedUniTuple) and hasattr(candidate.instance_class, "__neg__")


def _vector_operator(instruction: str, operators: list[Any], takes_number: bool) -> None:
    def rule(left: Any, right: Any) -> Any:
        fits = _is_vector(left) and (isinstance(right, types.Number) if takes_number else right == left)
        return fits and signature(left, left, types.float64 if takes_number else left)

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        left = cgutils.unpack_tuple(builder, arguments[0])
        right = [arguments[1]] * len(left) if takes_number else cgutils.unpack_tuple(builder, arguments[1])
        return context.make_tuple(builder, call.return_type, list(map(getattr(builder, instruction), left, right)))

    for function in operators:
        _types(function, rule)
        _lowers(function, types.NamedUniTuple, types.float64 if takes_number else types.NamedUniTuple)(emit)


_vector_operator("fadd", [operator.add, operator.iadd], takes_number=False)
_vector_operator("fsub", [operator.sub, operator.isub], takes_number=False)
_vector_operator("fmul", [operator.mul, operator.imul], takes_number=True)
_vector_operator("fdiv", [operator.truediv, operator.itruediv], takes_number=True)
_types(operator.neg, lambda vector: _is_vector(vector) and signature(vector, vector))


@_lowers(operator.neg, types.NamedUniTuple)
def _negate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    parts = cgutils.unpack_tuple(builder, arguments[0])
    return context.make_tuple(builder, call.return_type, [builder.fneg(part) for part in parts])
