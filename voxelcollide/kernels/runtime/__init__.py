"""What kernels are written with: two decorators, and typed views of raw memory."""

from voxelcollide.kernels.runtime.decorators import helper, inline, kernel, kernels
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
    release,
    size_of,
    struct_of,
)

__all__ = [
    "Float32",
    "Int32",
    "List",
    "Record",
    "Table",
    "UInt16",
    "dtype_of",
    "float32",
    "helper",
    "inline",
    "kernel",
    "kernels",
    "local",
    "release",
    "size_of",
    "struct_of",
]
