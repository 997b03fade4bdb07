"""Points on the surfaces of a world, in the order in which the search for a spawn tries them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Vec3
from voxelcollide._support.checks import Floats
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.scene.records import CHUNK_SIZE
from voxelcollide.world._queries.body import Body
from voxelcollide.world._spawn.surfaces import are_walkable, collides_with, top_of, triangles_of
from voxelcollide.world._storage.cells import CellTuple
from voxelcollide.world._world import World, storage_of

_COLUMNS_AT_ONCE = 16
_MESH_POINTS = 4096
_DOOR = re.compile(r"(?:^|[_:])door\b")
_TURF = re.compile(r"(?:grass_block|podzol|mycelium|dirt_path)\b")


class SurfacePoint(NamedTuple):
    point: Vec3
    ground: float | None  # the height at which the body should start, if that is known


def candidates(world: World, body: Body, middle: Vec3, *, outdoors: bool, keep_height: bool) -> Iterator[SurfacePoint]:
    """The most promising first. With `outdoors`, only the highest blocks and the triangles that face up count."""
    columns: dict[tuple[int, int], list[CellTuple]] = {}
    for key in storage_of(world).view().chunks:
        columns.setdefault((key[0], key[2]), []).append(key)
    center = middle.x / CHUNK_SIZE - 0.5, middle.z / CHUNK_SIZE - 0.5
    stacks = [sorted(columns[c], reverse=True) for c in sorted(columns, key=lambda c: (math.dist(c, center), c))]
    fronts, backs = _solid_points(world, body)
    from_solids = fronts if outdoors else np.concatenate([fronts, backs])
    for first in range(0, max(len(stacks), 1), _COLUMNS_AT_ONCE):
        batch = stacks[first : first + _COLUMNS_AT_ONCE]
        points = np.concatenate([from_solids[: 0 if first else None], *_block_points(world, body, batch, outdoors)])
        if not len(points):
            continue
        ground = middle.y if keep_height else None if outdoors else _ground_floor(world, body, batch, points)
        yield from nearest_first(points, middle, ground)


def nearest_first(points: Floats, middle: Vec3, ground: float | None) -> Iterator[SurfacePoint]:
    # Most of a level is ground, so its usual height leads away from roofs and pits.
    height = np.quantile(points[:, 1], 0.35) if ground is None else ground
    cost = (((points - (middle.x, height, middle.z)) * (1, 3, 1)) ** 2).sum(axis=1)
    yield from (SurfacePoint(Vec3(*points[row].tolist()), ground) for row in np.argsort(cost, kind="stable"))


def _ground_floor(world: World, body: Body, stacks: list[list[CellTuple]], points: Floats) -> float:
    """The height of the lowest door or turf, since a cellar has neither, or else of the lowest point with room."""
    view = storage_of(world).view()
    rise = np.array([0 if _DOOR.search(t.name) else 1 if _TURF.match(t.name) else np.inf for t in view.palette.types])
    lowest = np.inf
    for key in (key for stack in stacks for key in stack):
        heights = rise[view.chunks[key]].min(axis=(0, 2)) + np.arange(CHUNK_SIZE)
        lowest = min(lowest, key[1] * CHUNK_SIZE + heights.min())
    if lowest == np.inf:
        box = body.aabb((0, 0, 0))
        low, high = (np.clip(points + corner, -MAX_COORDINATE, MAX_COORDINATE) for corner in (box.min, box.max))
        has_room = ~world.overlaps_many(low, high, mask=body.mask)
        lowest = points[has_room, 1].min(initial=points[:, 1].max())
    return float(lowest)


def _block_points(world: World, body: Body, stacks: list[list[CellTuple]], outdoors: bool) -> Iterator[Floats]:
    """The middle of the top of each solid block that has no full cube on it. Each stack of chunks runs downward."""
    view = storage_of(world).view()
    types = view.palette.types
    tops = np.array([top_of(block) for block in types])
    collides = np.array([collides_with(body, block) for block in types])
    is_solid = collides & ~np.isnan(tops)
    is_cube = collides & np.array([block.is_full_cube for block in types])
    is_wet = collides & np.array([block.liquid is not None for block in types])
    is_ground = is_solid & ~is_wet & np.array(["_leaves" not in block.name for block in types])
    for stack in stacks:
        shaded = np.zeros((CHUNK_SIZE, 1, CHUNK_SIZE), np.bool_)
        for x, y, z in stack:
            cells = view.chunks[x, y, z]
            exposed: NDArray[np.bool_]
            if outdoors:
                covers = (is_solid | is_wet)[cells]
                exposed = is_ground[cells] & (covers[:, ::-1].cumsum(axis=1)[:, ::-1] == 1) & ~shaded
                shaded |= covers.any(axis=1, keepdims=True)
            else:
                above = view.chunks.get((x, y + 1, z), np.zeros_like(cells))
                exposed = is_solid[cells] & ~is_cube[np.concatenate([cells[:, 1:], above[:, :1]], axis=1)]
            points = np.argwhere(exposed).astype(np.float64)
            points += (x * CHUNK_SIZE + 0.5, y * CHUNK_SIZE, z * CHUNK_SIZE + 0.5)
            points[:, 1] += tops[cells[exposed]]
            yield points
            if shaded.all():
                break


def _solid_points(world: World, body: Body) -> tuple[Floats, Floats]:
    """Points over boxes and walkable triangles: those wound to face up, and the others, which may be undersides."""
    lids = []
    meshes = [np.zeros((0, 3, 3))]
    boxes = [np.zeros((0, 3, 3))]
    for solid in world.solids:
        if not solid.layer & body.mask:
            continue
        if solid.mesh is not None:
            meshes.append(triangles_of(solid))
            continue
        boxes.append(triangles_of(solid))
        if solid.box is not None and np.abs(solid.rotation[1]).max() == 1:  # its top is level
            bounds = solid.bounds
            lids.append((bounds.center.x, bounds.max.y, bounds.center.z))
    fronts = _walkable_points(np.concatenate(meshes + boxes), body, facing=1)
    backs = _walkable_points(np.concatenate(meshes), body, facing=-1)
    return np.concatenate([np.reshape(lids, (-1, 3)), fronts]), backs


def _walkable_points(triangles: Floats, body: Body, *, facing: int) -> Floats:
    """Over the gentle triangles that are wound to face up, for a `facing` of 1, or down, for -1."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    is_chosen = are_walkable(normals, body, facing)
    return _spread(triangles[is_chosen], normals[is_chosen], body)


def _spread(triangles: Floats, normals: Floats, body: Body) -> Floats:
    """Points spread evenly over the triangles' area, each lifted so that the body's corners clear the slope."""
    if not len(triangles):
        return np.zeros((0, 3))
    areas = np.cumsum(np.abs(normals[:, 1])) / 2
    steps = np.arange(int(np.clip(areas[-1] / body.width**2, 8, _MESH_POINTS))) + 0.5
    chosen = np.searchsorted(areas, steps / len(steps) * areas[-1])
    u, v = np.sqrt(steps * 0.7548776662 % 1)[:, None], (steps * 0.5698402910 % 1)[:, None]  # a low-discrepancy pair
    a, b, c = triangles[chosen].transpose(1, 0, 2)
    points: Floats = a + u * ((b - a) + v * (c - b))
    tilt = np.abs(normals[chosen])
    points[:, 1] += body.width / 2 * (tilt[:, 0] + tilt[:, 2]) / tilt[:, 1] + body.height / 32
    return points
