"""Rounding a float to a whole float."""

from __future__ import annotations

from voxelcollide.kernels.runtime import inline

_NO_FRACTION = 1.5 * 2.0**52  # floats this large are whole numbers


@inline
def rounded(value: float) -> float:
    """To the nearest, for sizes up to 2^51. It is quicker than a way through an integer."""
    return (value + _NO_FRACTION) - _NO_FRACTION
