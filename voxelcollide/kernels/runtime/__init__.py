"""What kernels are written with: decorators, and typed views of raw memory."""

from voxelcollide.kernels.runtime.decorators import (
    Argument,
    Declined,
    Lazy,
    constructor,
    declining,
    helper,
    inline,
    is_atomic,
    kernel,
    quick_kernel,
)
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
    size_of,
)

__all__ = [
    "Argument",
    "Declined",
    "Float32",
    "Int32",
    "Lazy",
    "List",
    "Record",
    "Table",
    "UInt16",
    "constructor",
    "declining",
    "dtype_of",
    "float32",
    "helper",
    "inline",
    "is_atomic",
    "kernel",
    "local",
    "quick_kernel",
    "size_of",
]
