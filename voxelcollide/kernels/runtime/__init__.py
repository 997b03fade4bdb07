"""What kernels are written with: decorators, typed views of raw memory, and native classes."""

from voxelcollide.kernels.runtime.decorators import check, derived, helper, inline, kernel, native, quick_kernel
from voxelcollide.kernels.runtime.memory import (
    Float32,
    Int32,
    List,
    Record,
    Table,
    UInt16,
    dtype_of,
    float32,
    local,
    scratch,
    size_of,
)
from voxelcollide.kernels.runtime.natives import Lock, Native, Own, fill, made, new_lock, released, show

__all__ = [
    "Float32",
    "Int32",
    "List",
    "Lock",
    "Native",
    "Own",
    "Record",
    "Table",
    "UInt16",
    "check",
    "derived",
    "dtype_of",
    "fill",
    "float32",
    "helper",
    "inline",
    "kernel",
    "local",
    "made",
    "native",
    "new_lock",
    "quick_kernel",
    "released",
    "scratch",
    "show",
    "size_of",
]
