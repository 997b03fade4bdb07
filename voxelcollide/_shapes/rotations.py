"""Sizes, directions and rotations: checked, and turned into the axes that shapes are built on."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.rotation import IDENTITY, Basis, chord_between, inverse, of_degrees
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import ZERO, Vec3, cross, dot, is_zero, normalized, onto_plane, within
from voxelcollide.kernels.geometry.convex.shape import perpendicular
from voxelcollide.kernels.runtime import Table, check, helper

# How far a matrix may be from a rotation. It admits float32, and sines typed to five places.
ROTATION_ERROR = 1e-4
# How far it may be before it is corrected. Even on a solid 1,000 blocks long, that is far less than a touch.
DRIFT = 1e-12

# How far from 1 the squared length of a vector can be once it has been normalized.
UNIT_ERROR = 1e-15


def size(value: float, name: str) -> float:
    return checks.number(value, name, 0.0, MAX_COORDINATE)


def unit(value: VectorLike, name: str) -> Vec3:
    """A direction of length 1. A unit vector is returned unchanged, so that a copy of a shape equals the shape."""
    given = checks.vector(value, name)
    return given if abs(dot(given, given) - 1.0) <= UNIT_ERROR else checks.direction(given, name)


def basis_along(axis: Vec3) -> Basis:
    """A right-handed frame whose Y runs along `axis`, or upward if that is zero."""
    if is_zero(axis):
        return IDENTITY
    y = normalized(axis)
    x = perpendicular(y)
    return Basis(x, y, cross(x, y))


def rotation_rows(rotation: ArrayLike) -> tuple[tuple[float, ...], ...]:
    matrix = checks.points(rotation, "rotation") if checks.numbers(rotation, "rotation").shape == (3, 3) else None
    if matrix is None:
        raise ValueError(f"rotation must be a 3x3 matrix, not of shape {np.shape(rotation)}")
    rows = tuple(map(tuple, matrix.tolist()))
    x, y, z = (Vec3(*row) for row in rows)
    errors = dot(x, x) - 1.0, dot(y, y) - 1.0, dot(z, z) - 1.0, dot(x, y), dot(y, z), dot(z, x)
    if max(map(abs, errors)) > ROTATION_ERROR:
        raise ValueError(f"rotation must have perpendicular columns of length 1, but it is {matrix.tolist()}")
    if dot(cross(x, y), z) < 0.0:
        raise ValueError(f"rotation must not mirror, but the determinant of {matrix.tolist()} is -1")
    return rows


def basis_of(rows: tuple[tuple[float, ...], ...]) -> Basis:
    """The columns of a rotation, orthonormalized to remove rounding error."""
    first, second, _ = (Vec3(*column) for column in zip(*rows, strict=True))
    x = normalized(first)
    y = normalized(onto_plane(second, x))
    return Basis(x, y, cross(x, y))


def checked_basis(rotation: ArrayLike) -> Basis:
    """The columns of a rotation: exactly as given, unless they need more than a rounding to be orthonormal."""
    rows = rotation_rows(rotation)
    given = Basis(*(Vec3(*column) + ZERO for column in zip(*rows, strict=True)))
    exact = basis_of(rows)
    return given if chord_between(given, exact) <= DRIFT else exact


@helper
def basis_from(rotation: ArrayLike) -> Basis:
    """`checked_basis`, which compiled code need not call for an array that is plainly a rotation."""
    if isinstance(rotation, np.ndarray):
        rows = _three_rows(rotation, "rotation", checks.ANY_COUNT)
        if len(rows) == 3:
            x, y, z = inverse(Basis(rows[0] + ZERO, rows[1] + ZERO, rows[2] + ZERO))
            errors = Vec3(dot(x, x) - 1.0, dot(y, y) - 1.0, dot(x, y))
            if within(errors, DRIFT / 8) and within(cross(x, y) - z, DRIFT / 8):
                return Basis(x, y, z)
    return checked_basis(rotation)


@check()
def _three_rows(rotation: ArrayLike, name: str, count: int) -> Table[Vec3]:
    return Table(Vec3, np.array(rotation_rows(rotation)))


def rotation_matrix(axis: VectorLike, degrees: float) -> Floats:
    """The 3x3 matrix that turns by `degrees` about `axis`, counterclockwise as seen from where the axis points.

    `matrix @ point` turns a point, and `second @ first` combines two turns. Quarter turns about X, Y or Z are exact.
    """
    pole = checks.direction(axis, "axis")
    sine, cosine = of_degrees(checks.number(degrees, "degrees"))
    # Rodrigues' formula, for each of the three axes.
    columns = [pole * dot(v, pole) + onto_plane(v, pole) * cosine + cross(pole, v) * sine + ZERO for v in IDENTITY]
    return np.array(columns).T.copy()


def euler_rotation(degrees: Vec3) -> Floats:
    """The rotation about the fixed X axis, then Y, then Z."""
    (sx, cx), (sy, cy), (sz, cz) = map(of_degrees, degrees)
    rows = [
        [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
        [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
        [-sy, sx * cy, cx * cy],
    ]
    return np.array([[value + 0.0 for value in row] for row in rows])  # adding zero turns -0.0 into 0.0
