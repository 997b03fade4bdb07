"""Tables and lists. Indices are checked under NUMBA_BOUNDSCHECK=1."""

from __future__ import annotations

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, imputils, types
from numba.core.typing import signature, templates

from voxelcollide.kernels.runtime import memory
from voxelcollide.kernels.runtime.memory import layout_of
from voxelcollide.kernels.runtime.native.access import call_c, load, offset_by, pointer_to, span_of, store
from voxelcollide.kernels.runtime.native.kinds import (
    ADDRESS,
    HEAP_SPAN,
    SPAN,
    WORD,
    CursorType,
    ListType,
    RowsType,
    TableType,
    lowers,
    type_of,
    typed_by,
)

typed_by(len, lambda rows: isinstance(rows, RowsType) and signature(types.int64, rows))
typed_by(
    operator.getitem, lambda rows, _: isinstance(rows, RowsType) and signature(type_of(rows.row), rows, types.int64)
)
typed_by(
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
    span = builder.load(pointer_to(builder, value, SPAN)) if isinstance(rows, ListType) else value
    return builder.extract_value(span, 0), builder.extract_value(span, 1)


def _check_index(context: Any, builder: Any, index: Any, count: Any) -> None:
    if config.BOUNDSCHECK:
        outside = builder.or_(builder.icmp_signed("<", index, WORD(0)), builder.icmp_signed(">=", index, count))
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(builder, IndexError, ("kernel index out of range",))


def _row_address(builder: Any, rows: Any, first: Any, index: Any) -> Any:
    return offset_by(builder, first, builder.mul(index, WORD(memory.size_of(rows.row)), flags=["nsw"]))


def _checked_row(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    first, count = _rows_and_count(builder, call.args[0], arguments[0])
    _check_index(context, builder, arguments[1], count)
    return _row_address(builder, call.args[0], first, arguments[1])


@lowers(len, RowsType)
def _length(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return _rows_and_count(builder, call.args[0], arguments[0])[1]


@lowers(operator.getitem, RowsType, types.int64)
def _get_row(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return load(context, builder, layout_of(call.args[0].row), _checked_row(context, builder, call, arguments))


@lowers(operator.setitem, RowsType, types.int64, types.Any)
def _set_row(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    address = _checked_row(context, builder, call, arguments)
    return store(context, builder, layout_of(call.args[0].row), address, arguments[2])


@lowers("rows.part", TableType, types.int64, types.int64)
def _part(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    table, start, wanted = arguments
    first, count = _rows_and_count(builder, call.args[0], table)
    _check_index(context, builder, start, builder.add(builder.sub(count, wanted), WORD(1)))
    return span_of(builder, _row_address(builder, call.args[0], first, start), wanted)


@lowers("rows.prefetch", TableType, types.int64)
def _prefetch(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    offset = builder.mul(arguments[1], WORD(memory.size_of(call.args[0].row)))
    row = builder.gep(builder.extract_value(arguments[0], 0), [offset])
    for_reading, keep_cached, as_data = map(ir.IntType(32), (0, 3, 1))
    call_c(builder, "llvm.prefetch.p0", ir.VoidType(), row, for_reading, keep_cached, as_data)
    return context.get_dummy_value()


@lowers("rows.grow", ListType)
def _grow(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    header = pointer_to(builder, arguments[0], HEAP_SPAN)
    first, count, capacity = (cgutils.gep_inbounds(builder, header, 0, index) for index in range(3))
    used = builder.load(count)
    with cgutils.if_unlikely(builder, builder.icmp_signed("==", used, builder.load(capacity))):
        room = builder.add(builder.add(used, used), WORD(32))
        size = builder.mul(room, WORD(memory.size_of(call.args[0].row)))
        moved = call_c(builder, "PyMem_RawRealloc", ADDRESS, builder.load(first), size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, moved)):
            context.call_conv.return_user_exc(builder, MemoryError, ("a collision query ran out of memory",))
        builder.store(moved, first)
        builder.store(room, capacity)
    builder.store(builder.add(used, WORD(1)), count)
    return _row_address(builder, call.args[0], builder.load(first), used)


@lowers("rows.append", ListType, types.Any)
def _append(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return store(context, builder, layout_of(call.args[0].row), _grow(context, builder, call, arguments), arguments[1])


@lowers("rows.truncate", ListType, types.int64)
def _truncate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    count = cgutils.gep_inbounds(builder, pointer_to(builder, arguments[0], HEAP_SPAN), 0, 1)
    _check_index(context, builder, arguments[1], builder.add(builder.load(count), WORD(1)))
    builder.store(arguments[1], count)
    return context.get_dummy_value()


@lowers("getiter", RowsType)
def _start_loop(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return cgutils.alloca_once_value(builder, span_of(builder, *_rows_and_count(builder, call.args[0], arguments[0])))


def _next_row(context: Any, builder: Any, call: Any, arguments: Any, result: Any) -> None:
    cursor, rest = call.args[0], builder.load(arguments[0])
    first, count = builder.extract_value(rest, 0), builder.extract_value(rest, 1)
    more = builder.icmp_signed(">", count, WORD(0))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(load(context, builder, layout_of(cursor.row), first))
        second = _row_address(builder, cursor, first, WORD(1))
        builder.store(span_of(builder, second, builder.sub(count, WORD(1))), arguments[0])


lowers("iternext", CursorType)(imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_row))
