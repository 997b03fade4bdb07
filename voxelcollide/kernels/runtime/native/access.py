"""Loading and storing the fields of a layout."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from voxelcollide.kernels.runtime import memory
from voxelcollide.kernels.runtime.memory import Layout
from voxelcollide.kernels.runtime.native.kinds import (
    NARROW,
    NUMBERS,
    SPAN,
    WORD,
    type_in,
)


def offset_by(builder: Any, address: Any, size: Any) -> Any:
    return builder.gep(address, [WORD(size) if isinstance(size, int) else size], inbounds=True)


def pointer_to(builder: Any, address: Any, llvm_type: Any) -> Any:
    return builder.bitcast(address, llvm_type.as_pointer())


def span_of(builder: Any, rows: Any, count: Any) -> Any:
    return builder.insert_value(builder.insert_value(SPAN(ir.Undefined), rows, 0), count, 1)


def _stored_type(layout: Layout) -> Any:
    return NARROW.get(layout.dtype.char, NUMBERS[layout.hint]) if layout.kind == "number" else type_in(layout)


def load(context: Any, builder: Any, layout: Layout, address: Any) -> Any:
    if layout.kind in ("record", "list"):
        return address
    if layout.kind == "rows":
        return span_of(builder, address, WORD(layout.size // memory.size_of(layout.hint)))
    if layout.kind == "value":
        parts = [load(context, builder, part, offset_by(builder, address, at)) for at, part in layout.fields.values()]
        return context.make_tuple(builder, type_in(layout), parts)
    stored = _stored_type(layout)
    value = context.unpack_value(builder, stored, pointer_to(builder, address, context.get_data_type(stored)), align=1)
    return context.cast(builder, value, stored, type_in(layout))


def store(context: Any, builder: Any, layout: Layout, address: Any, value: Any) -> Any:
    if layout.kind in ("record", "list", "rows"):
        raise TypeError(f"a kernel cannot assign a whole {layout.kind} of {layout.hint!r}")
    if layout.kind == "value":
        for index, (at, part) in enumerate(layout.fields.values()):
            store(context, builder, part, offset_by(builder, address, at), builder.extract_value(value, index))
    else:
        stored = _stored_type(layout)
        value = context.cast(builder, value, type_in(layout), stored)
        context.pack_value(builder, stored, value, pointer_to(builder, address, context.get_data_type(stored)), align=1)
    return context.get_dummy_value()


def call_c(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)
