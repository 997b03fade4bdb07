"""AnvilLib's box-against-triangle queries. Touching counts as overlap; docs/anvillib.md has the details."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide._shapes.mesh import TriangleMesh, tree_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats, VectorLike
from voxelcollide._support.threads import in_parts
from voxelcollide.kernels.core.vector import ZERO, Triangle3, Vec3, absolute, dot, least, projection
from voxelcollide.kernels.geometry.anvil import (
    OVERLAP,
    PER_AXIS,
    SWEPT,
    Answer,
    ask_all,
    ask_array,
    overlaps_mesh,
    sweep_on_mesh,
)
from voxelcollide.kernels.geometry.mesh_tree import MeshTree
from voxelcollide.kernels.runtime import Float32, Table, dtype_of

Triangles: TypeAlias = ArrayLike | TriangleMesh

_NO_WIDE = Table(float)
_NO_NARROW = Table(Float32)
_NO_TREE = MeshTree()
_WIDE, _NARROW = np.dtype(np.float64), np.dtype(np.float32)


def intersects_aabb_triangle(
    box_min: VectorLike, box_max: VectorLike, triangles: Triangles, epsilon: float = 0.0
) -> bool:
    """Whether the box touches any triangle, or is within `epsilon` of one on every separating axis."""
    if isinstance(triangles, TriangleMesh):
        return overlaps_mesh(box_min, box_max, epsilon, tree_of(triangles))
    return _ask_array(OVERLAP, box_min, box_max, ZERO, triangles, epsilon)[1]


def per_axis_collision_aabb_triangle(
    box_min: VectorLike, box_max: VectorLike, motion: VectorLike, triangles: Triangles, epsilon: float = 0.0
) -> Vec3:
    """How far the box can go along X, Y and Z, each swept alone from the starting box. Zero if it starts in overlap.

    Applied whole, the result can end inside a triangle. To walk, use `World.move`.
    """
    if isinstance(triangles, TriangleMesh):
        return sweep_on_mesh(PER_AXIS, box_min, box_max, motion, epsilon, tree_of(triangles))
    return _ask_array(PER_AXIS, box_min, box_max, motion, triangles, epsilon)[0]


def swept_collision_aabb_triangle(
    box_min: VectorLike, box_max: VectorLike, motion: VectorLike, triangles: Triangles, epsilon: float = 0.0
) -> Vec3:
    """The part of `motion` that the box covers before its first contact. Zero if it starts in overlap or touching."""
    if isinstance(triangles, TriangleMesh):
        return sweep_on_mesh(SWEPT, box_min, box_max, motion, epsilon, tree_of(triangles))
    return _ask_array(SWEPT, box_min, box_max, motion, triangles, epsilon)[0]


def intersects_aabb_triangle_many(
    box_mins: ArrayLike, box_maxs: ArrayLike, triangles: Triangles, epsilon: float = 0.0, *, threads: int = 1
) -> Flags:
    """`intersects_aabb_triangle` for (N, 3) corners. Returns N booleans."""
    return np.array(_ask_many(OVERLAP, box_mins, box_maxs, ZERO, triangles, epsilon, threads)["overlapping"])


def per_axis_collision_aabb_triangle_many(
    box_mins: ArrayLike,
    box_maxs: ArrayLike,
    motions: ArrayLike,
    triangles: Triangles,
    epsilon: float = 0.0,
    *,
    threads: int = 1,
) -> Floats:
    """`per_axis_collision_aabb_triangle` for (N, 3) corners, with one motion or N. Returns (N, 3)."""
    return np.array(_ask_many(PER_AXIS, box_mins, box_maxs, motions, triangles, epsilon, threads)["motion"])


def swept_collision_aabb_triangle_many(
    box_mins: ArrayLike,
    box_maxs: ArrayLike,
    motions: ArrayLike,
    triangles: Triangles,
    epsilon: float = 0.0,
    *,
    threads: int = 1,
) -> Floats:
    """`swept_collision_aabb_triangle` for (N, 3) corners, with one motion or N. Returns (N, 3)."""
    return np.array(_ask_many(SWEPT, box_mins, box_maxs, motions, triangles, epsilon, threads)["motion"])


def overlap_on_axis(
    axis: VectorLike, v0: VectorLike, v1: VectorLike, v2: VectorLike, half_extents: VectorLike, epsilon: float = 0.0
) -> bool:
    """Whether a triangle and a box centred on the origin meet when projected on `axis`, which is not normalised."""
    onto = checks.point(axis, "axis")
    half = checks.point(half_extents, "half_extents")
    if least(half) < 0:
        raise ValueError(f"half_extents must not be negative, not {tuple(half)}")
    cast = projection(Triangle3(checks.point(v0, "v0"), checks.point(v1, "v1"), checks.point(v2, "v2")), onto)
    reach = dot(absolute(onto), half) + _epsilon(epsilon)
    return cast.low <= reach and cast.high >= -reach


class AnvilLibCollision:
    """The four queries under their Java names, for ported code."""

    overlapOnAxis = staticmethod(overlap_on_axis)
    sweptCollisionAABBTriangle = staticmethod(swept_collision_aabb_triangle)

    @staticmethod
    def intersectsAABBTriangle(box_min: VectorLike, box_max: VectorLike, /, *rest: Any, **options: Any) -> bool | Vec3:
        """Java's overload: `(min, max, triangles, epsilon)` tests overlap; with a motion before the triangles it is the
        per-axis sweep."""
        if "motion" in options or (rest and _is_one_vector(rest[0])):
            return per_axis_collision_aabb_triangle(box_min, box_max, *rest, **options)
        return intersects_aabb_triangle(box_min, box_max, *rest, **options)


def _is_one_vector(value: Any) -> bool:
    return hasattr(value, "__getitem__") and len(value) > 0 and not hasattr(value[0], "__len__")


def _tables(triangles: ArrayLike) -> tuple[Table[float], Table[Float32]]:
    """The kernel's float64 coordinates and float32 coordinates."""
    ready = type(triangles) is np.ndarray and triangles.shape[1:] == (3, 3) and triangles.flags.c_contiguous
    array: Any = triangles
    if not (ready and (array.dtype is _WIDE or array.dtype is _NARROW)):
        array = checks.triangle_array(triangles)
    if array.itemsize == 4:
        return _NO_WIDE, Table(Float32, array)
    return Table(float, array), _NO_NARROW


def _ask_array(
    kind: int, low: VectorLike, high: VectorLike, motion: VectorLike, triangles: ArrayLike, epsilon: float
) -> tuple[Vec3, bool]:
    wide, narrow = _tables(triangles)
    allowed, overlapping, is_valid = ask_array(kind, low, high, motion, epsilon, wide, narrow)
    if not is_valid:  # the kernel validates triangles as it reads them, which is much faster
        checks.triangles(triangles)
    return allowed, overlapping


def _ask_many(
    kind: int, mins: ArrayLike, maxs: ArrayLike, motions: ArrayLike, triangles: Triangles, epsilon: float, threads: int
) -> NDArray[Any]:
    lows = checks.points(mins, "box_mins")
    highs = checks.points(maxs, "box_maxs", len(lows))
    paths = checks.motions(motions, "motions", len(lows))
    if isinstance(triangles, TriangleMesh):
        tables = _NO_WIDE, _NO_NARROW, tree_of(triangles)
    else:
        checks.triangles(triangles)
        tables = *_tables(triangles), _NO_TREE
    margin = _epsilon(epsilon)
    answers = np.empty(len(lows), dtype_of(Answer))

    def work(rows: slice) -> None:
        vectors = Table(Vec3, lows[rows]), Table(Vec3, highs[rows]), Table(Vec3, paths[rows])
        ask_all(kind, *vectors, margin, *tables, Table(Answer, answers[rows]))

    in_parts(work, len(lows), threads)
    return answers


def _epsilon(value: float) -> float:
    return checks.distance(value, "epsilon")
