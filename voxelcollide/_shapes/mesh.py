"""Triangle meshes with a bounding volume hierarchy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide._shapes import AABB
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats
from voxelcollide.kernels.core.vector import Triangle3
from voxelcollide.kernels.geometry import bvh, mesh_tree
from voxelcollide.kernels.geometry.mesh_tree import MeshTree, WideNode
from voxelcollide.kernels.runtime import Table, dtype_of, size_of

_CACHE_LINE = 64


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
        self._tree = _tree_over(own)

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
    items["bounds"][:, 0] = lows
    items["bounds"][:, 1] = highs
    items["number"] = np.arange(len(lows))
    return Table(bvh.Item, items), _nodes_over(items)


def _nodes_over(items: NDArray[Any]) -> Table[bvh.Node]:
    nodes = np.empty(2 * len(items), dtype_of(bvh.Node))
    used = bvh.build(Table(bvh.Item, items), Table(bvh.Node, nodes)) if len(items) else 0
    nodes.resize(used, refcheck=False)
    return Table(bvh.Node, nodes)


def _tree_over(triangles: Floats) -> MeshTree:
    if len(triangles) == 0:
        return MeshTree()
    items = np.empty(len(triangles), dtype_of(bvh.Item))
    mesh_tree.bound_triangles(Table(Triangle3, triangles), Table(bvh.Item, items))
    nodes = _nodes_over(items)
    widths = Table(int, np.empty(len(nodes), np.int64))
    count = mesh_tree.plan_widening(nodes, widths)
    in_order = triangles.take(items["number"], axis=0)
    tree = MeshTree().assign(
        triangles=Table(Triangle3, in_order),
        coordinates=Table(float, in_order),
        nodes=nodes,
        wide_nodes=Table(WideNode, _aligned_bytes(count * size_of(WideNode)).view(dtype_of(WideNode))),
    )
    mesh_tree.widen(tree, widths, Table(int, np.empty(count, np.int64)))
    return tree


def _aligned_bytes(count: int) -> NDArray[np.uint8]:
    """Memory that starts on a cache line."""
    memory = np.empty(count + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:count]


def _indexed(vertices: ArrayLike, faces: ArrayLike) -> Floats:
    corners = checks.points(vertices, "vertices")
    indices = checks.numbers(faces, "faces", kinds="iu")
    if indices.shape[1:] != (3,) and indices.shape != (0,):
        raise ValueError(f"faces must have shape (N, 3), not {indices.shape}")
    outside = (indices < 0) | (indices >= len(corners))
    if outside.any():
        face = int(outside.any(axis=1).argmax())
        raise ValueError(f"faces[{face}] is {indices[face].tolist()}, out of range for {len(corners)} vertices")
    return corners[indices.astype(np.intp).reshape(-1, 3)]
