"""Names for the arrays that pass between the parts of the viewer."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Cell: TypeAlias = tuple[int, int, int]
Color: TypeAlias = tuple[int, int, int, int]
Box: TypeAlias = tuple[float, float, float, float, float, float]


def rgba(code: str) -> Color:
    """A color from "rrggbb" or "rrggbbaa"."""
    red, green, blue, alpha = bytes.fromhex(code.ljust(8, "f"))
    return red, green, blue, alpha
