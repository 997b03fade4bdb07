"""Records: their fields, `local` and `release`; and `float32`."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import signature, templates

from voxelcollide.kernels.runtime import memory
from voxelcollide.kernels.runtime.memory import layout_of
from voxelcollide.kernels.runtime.native.access import call_c, load, offset_by, pointer_to, store
from voxelcollide.kernels.runtime.native.kinds import (
    ADDRESS,
    WORD,
    RecordType,
    lowers,
    type_in,
    typed_by,
)


@templates.infer_getattr
class _RecordFields(templates.AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        field = layout_of(record.hint).fields.get(name)
        return field and type_in(field.layout)


def _get_field(context: Any, builder: Any, record: RecordType, address: Any, name: str) -> Any:
    at, layout = layout_of(record.hint).fields[name]
    return load(context, builder, layout, offset_by(builder, address, at))


def _set_field(context: Any, builder: Any, call: Any, arguments: Any, name: str) -> Any:
    at, layout = layout_of(call.args[0].hint).fields[name]
    value = context.cast(builder, arguments[1], call.args[1], type_in(layout))
    return store(context, builder, layout, offset_by(builder, arguments[0], at), value)


def _as_base(context: Any, builder: Any, record: RecordType, base: RecordType, address: Any) -> Any:
    if not issubclass(record.hint, base.hint):
        raise TypeError(f"a {record} was passed for a {base}")
    return address


imputils.lower_cast(RecordType, RecordType)(_as_base)
imputils.lower_getattr_generic(RecordType)(_get_field)
imputils.lower_setattr_generic(RecordType)(_set_field)
typed_by(memory.local, lambda record: signature(record.instance_type, record))
typed_by(memory.release, lambda record: signature(types.none, record))
typed_by(memory.float32, lambda _: signature(types.float64, types.float64))


@lowers(memory.local, types.TypeRef)
def _local(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    layout = layout_of(call.return_type.hint)
    with builder.goto_entry_block():
        address = builder.bitcast(builder.alloca(ir.ArrayType(WORD, layout.size // 8)), ADDRESS)
    for at, field in layout.fields.values():
        if field.kind != "rows":
            cgutils.memset(builder, offset_by(builder, address, at), WORD(field.size), 0)
    return address


@lowers(memory.release, RecordType)
def _release(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    for at, field in layout_of(call.args[0].hint).fields.values():
        if field.kind == "list":
            header = offset_by(builder, arguments[0], at)
            call_c(builder, "PyMem_RawFree", ir.VoidType(), builder.load(pointer_to(builder, header, ADDRESS)))
            cgutils.memset(builder, header, WORD(field.size), 0)
    return context.get_dummy_value()


@lowers(memory.float32, types.float64)
def _float32(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return builder.fpext(builder.fptrunc(arguments[0], ir.FloatType()), ir.DoubleType())
