"""Triangle meshes with a bounding volume hierarchy."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._shapes import AABB
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats
from voxelcollide.kernels.core.vector import Triangle3
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import Table, dtype_of


class MeshTree(NamedTuple):
    """A mesh as kernels see it."""

    triangles: Table[Triangle3]  # in the order of the tree's leaves
    coordinates: Table[float]  # the same memory
    nodes: Table[bvh.Node]


class TriangleMesh:
    """An immutable set of triangles, indexed so that a query visits only those near it.

    Give it triangles, as (N, 3, 3) or a flat (3N, 3) vertex list, or (V, 3) `vertices` and (N, 3) integer `faces`.
    It keeps its own copy.
    """

    __slots__ = ("__weakref__", "_tree", "_triangles")

    def __init__(
        self, triangles: ArrayLike | None = None, faces: ArrayLike | None = None, *, vertices: ArrayLike | None = None
    ) -> None:
        corners = vertices if triangles is None else triangles
        if corners is None or (triangles is not None and vertices is not None):
            raise TypeError("a TriangleMesh takes either triangles, or vertices and faces")
        own = np.array(checks.triangles(corners)) if faces is None else _indexed(corners, faces)
        own.flags.writeable = False
        self._triangles = own
        a, b, c = own[:, 0], own[:, 1], own[:, 2]
        items, nodes = build_tree(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
        leaves = own[items.memory["number"]]
        self._tree = MeshTree(Table(Triangle3, leaves), Table(float, leaves), nodes)

    @property
    def triangles(self) -> Floats:
        """The triangles as a read-only (N, 3, 3) array, in the order given."""
        return self._triangles.view()

    @property
    def bounds(self) -> AABB | None:
        """The smallest box around the mesh, or None if it has no triangles."""
        return AABB(*self._tree.nodes[0].bounds) if len(self) else None

    def __len__(self) -> int:
        return len(self._triangles)

    def __repr__(self) -> str:
        return f"<TriangleMesh of {len(self):,} triangles>"

    def __reduce__(self) -> tuple[Any, ...]:
        return TriangleMesh, (self._triangles,)


def tree_of(mesh: TriangleMesh) -> MeshTree:
    return mesh._tree


def build_tree(lows: Floats, highs: Floats) -> tuple[Table[bvh.Item], Table[bvh.Node]]:
    """The items, in leaf order, and the nodes of a hierarchy over boxes."""
    items = np.empty(len(lows), dtype_of(bvh.Item))
    items["bounds"][:, 0], items["bounds"][:, 1], items["number"] = lows, highs, np.arange(len(lows))
    nodes = np.empty(2 * len(items), dtype_of(bvh.Node))
    used = bvh.build(Table(bvh.Item, items), Table(bvh.Node, nodes)) if len(items) else 0
    return Table(bvh.Item, items), Table(bvh.Node, nodes[:used].copy())


def _indexed(vertices: ArrayLike, faces: ArrayLike) -> Floats:
    corners, indices = checks.points(vertices, "vertices"), checks.numbers(faces, "faces", kinds="iu")
    if indices.shape[1:] != (3,) and indices.shape != (0,):
        raise ValueError(f"faces must have shape (N, 3), not {indices.shape}")
    outside = (indices < 0) | (indices >= len(corners))
    if outside.any():
        face = int(outside.any(axis=1).argmax())
        raise ValueError(f"faces[{face}] is {indices[face].tolist()}, out of range for {len(corners)} vertices")
    return corners[indices.astype(np.intp).reshape(-1, 3)]
