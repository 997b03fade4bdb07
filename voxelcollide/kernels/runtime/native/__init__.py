"""The compiled meaning of `memory.py`: numba types, and the LLVM IR behind them. Importing this registers them."""

from voxelcollide.kernels.runtime.native import arguments, records, rows, vectors
from voxelcollide.kernels.runtime.native.kinds import type_of

__all__ = ["arguments", "records", "rows", "type_of", "vectors"]
