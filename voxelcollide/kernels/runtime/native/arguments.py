"""Tables and records that come from Python. The caller holds each buffer until the kernel returns."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import NativeValue, unbox

from voxelcollide.kernels.runtime import memory
from voxelcollide.kernels.runtime.native.access import call_c, pointer_to, span_of
from voxelcollide.kernels.runtime.native.kinds import (
    ADDRESS,
    WORD,
    RecordType,
    TableType,
)


def _receive_buffer(unboxer: Any, value: Any) -> tuple[Any, Any, Any]:
    """The address and size of a contiguous buffer, and whether asking for them failed."""
    builder, view = unboxer.builder, unboxer.pyapi.alloca_buffer()
    status = call_c(builder, "PyObject_GetBuffer", ir.IntType(32), value, view, ir.IntType(32)(0))
    address, _, size = cgutils.unpack_tuple(
        builder, builder.load(pointer_to(builder, view, ir.LiteralStructType([ADDRESS, ADDRESS, WORD]))), 3
    )
    failed = cgutils.is_not_null(builder, status)
    with builder.if_then(builder.not_(failed), likely=True):
        unboxer.pyapi.release_buffer(view)
    return address, size, failed


def _receive_table(table: TableType, value: Any, unboxer: Any) -> Any:
    address, size, failed = _receive_buffer(unboxer, value)
    count = unboxer.builder.udiv(size, WORD(memory.size_of(table.row)))
    return NativeValue(span_of(unboxer.builder, address, count), is_error=failed)


def _receive_record(record: RecordType, value: Any, unboxer: Any) -> Any:
    builder, (address, size, failed) = unboxer.builder, _receive_buffer(unboxer, value)
    is_short = builder.and_(builder.not_(failed), builder.icmp_signed("<", size, WORD(memory.size_of(record.hint))))
    with cgutils.if_unlikely(builder, is_short):
        unboxer.pyapi.err_set_string("PyExc_TypeError", f"the buffer is too small for a {record}")
    return NativeValue(address, is_error=builder.or_(failed, is_short))


unbox(TableType)(_receive_table)
unbox(RecordType)(_receive_record)
