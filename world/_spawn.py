"""Finding a place for a body to start."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.scene.records import CHUNK_SIZE
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._queries.body import Body
from voxelcollide.world._storage.cells import Cell
from voxelcollide.world._storage.solid import world_triangles
from voxelcollide.world._world import World, storage_of

_ENOUGH_TRIES = 600  # after this many, the best place so far will do
_COLUMNS_AT_ONCE = 16
_MESH_POINTS = 4096
_STROLL = 2.0  # a good place lets the body walk this far each way
_SKY = 64
_THICKEST_ROOF = 3  # in blocks; more is taken for the ground above a cave
_DEFAULT_BODY = Body()


class _Merits(NamedTuple):
    """Of a place, the most important first."""

    is_dry: bool
    level_ways: int  # of four directions, those in which the body can walk without a steep climb or drop
    has_sky: bool
    is_off_roof: bool


class _Choice(NamedTuple):
    spot: Vec3 | None
    merits: _Merits


_PERFECT, _GOOD_ENOUGH = _Merits(True, 4, True, True), _Merits(True, 3, False, False)
_NOWHERE = _Choice(None, _Merits(False, -1, False, False))


def find_spawn(world: World, body: Body = _DEFAULT_BODY, *, near: VectorLike | None = None) -> Vec3 | None:
    """A place where the body fits and stands, or None if none is found. The world is not changed.

    It prefers dry ground, with room to walk, under open sky, close to `near` or else to the middle of the world.
    Without `near` it also avoids roofs of blocks.
    """
    checks.instance(body, Body, "body")
    hint = None if near is None else checks.point(near, "near")
    with storage_of(world).lock:
        bounds = world.bounds
        if bounds is None:
            return None
        middle = hint or bounds.center
        best = _NOWHERE
        keep_height = hint is not None
        # First the top of the ground. If that is only roofs or water: rooms, caves, and triangles that face down.
        for outdoors in True, False:
            if best.merits < _GOOD_ENOUGH:
                points = _candidates(world, body, middle, outdoors, keep_height)
                best = _improve(best, world, body, points, nudge=False, avoid_roofs=not keep_height)
        if best.spot is None:
            points = itertools.islice(_candidates(world, body, middle, False, keep_height), _ENOUGH_TRIES)
            best = _improve(best, world, body, points, nudge=True, avoid_roofs=not keep_height)
    return best.spot


def _improve(
    best: _Choice, world: World, body: Body, points: Iterator[Vec3], *, nudge: bool, avoid_roofs: bool
) -> _Choice:
    for tries, point in enumerate(points):
        spot = _settle(world, body, point, nudge)
        if spot is not None and (merits := _merits(world, body, spot, avoid_roofs)) > best.merits:
            best = _Choice(spot, merits)
        if best.spot is not None and (best.merits == _PERFECT or tries >= _ENOUGH_TRIES):
            break
    return best


def _settle(world: World, body: Body, point: Vec3, nudge: bool) -> Vec3 | None:
    """Where the body comes to rest from a point on a surface, or with `nudge` from the nearest place where it fits."""
    if max(map(abs, point)) > MAX_COORDINATE - 4 * (body.width + _STROLL):
        return None
    try:
        start = world.free_position(body, point, max_distance=min(body.width + 0.5, 32)) if nudge else point
    except ValueError:  # too intricate to search
        return None
    if start is None:
        return None
    landing = world.move(body, start, (0, -1 - body.width, 0))
    if landing.embedded or not landing.on_ground:
        return None
    rest = world.move(body, landing.position, (0, -0.1, 0))
    return landing.position if rest.on_ground and math.hypot(*rest.motion) < 1e-6 else None


def _merits(world: World, body: Body, spot: Vec3, avoid_roofs: bool) -> _Merits:
    block = world.block_type(world.get_block(map(math.floor, spot)))
    strolls = [(_STROLL, -0.1, 0), (-_STROLL, -0.1, 0), (0, -0.1, _STROLL), (0, -0.1, -_STROLL)]
    moves = [world.move(body, spot, stroll) for stroll in strolls]
    ways = sum(move.on_ground and not move.hit_wall and abs(move.motion.y) < _STROLL / 4 for move in moves)
    has_sky = not world.move(body, spot, (0, _SKY, 0)).hit_ceiling
    on_roof = avoid_roofs and has_sky and _is_over_a_room(world, body, spot)
    # A ridge is worse than any room. A wide flat roof is not: it may be the surface of a hollow model.
    is_dry = not (_meets(body, block) and (block.liquid or block.drag))
    return _Merits(is_dry, 0 if on_roof and ways < 4 else ways, has_sky, not on_roof)


def _is_over_a_room(world: World, body: Body, spot: Vec3) -> bool:
    """Whether a thin layer of blocks parts the spot from a space of the body's height, with a floor.

    The columns around it count too, or the top of a wall would pass for ground.
    """
    x, y, z = map(math.floor, spot)
    ids, palette = world.get_blocks((x - 1, max(y - _SKY, -int(MAX_COORDINATE)), z - 1), (x + 1, y, z + 1))
    is_solid = np.array([block.is_solid and _meets(body, block) for block in map(world.block_type, palette)])
    for column in is_solid[ids[:, ::-1]].transpose(0, 2, 1).reshape(9, -1):
        depths = np.flatnonzero(column)[: _THICKEST_ROOF + 1]
        if len(depths) and depths[0] <= 1 and (np.diff(depths) - 1 >= body.height).any():
            return True
    return False


def _meets(body: Body, block: BlockType) -> bool:
    return bool(block.layer & body.mask)


def _candidates(world: World, body: Body, middle: Vec3, outdoors: bool, keep_height: bool) -> Iterator[Vec3]:
    """Points on surfaces, the most promising first."""
    columns: dict[tuple[int, int], list[Cell]] = {}
    for key in storage_of(world).view().chunks:
        columns.setdefault((key[0], key[2]), []).append(key)
    center = middle.x / CHUNK_SIZE - 0.5, middle.z / CHUNK_SIZE - 0.5
    stacks = [sorted(columns[c], reverse=True) for c in sorted(columns, key=lambda c: (math.dist(c, center), c))]
    fronts, backs = _solid_points(world, body)
    from_solids = fronts if outdoors else np.concatenate([fronts, backs])
    for first in range(0, max(len(stacks), 1), _COLUMNS_AT_ONCE):
        from_blocks = _block_points(world, body, stacks[first : first + _COLUMNS_AT_ONCE], outdoors)
        points = np.concatenate([from_solids[: 0 if first else None], *from_blocks])
        if len(points):
            # Most of a level is ground, so its usual height leads away from roofs and pits.
            height = middle.y if keep_height else np.quantile(points[:, 1], 0.35)
            cost = (((points - (middle.x, height, middle.z)) * (1, 3, 1)) ** 2).sum(axis=1)
            yield from (Vec3(*points[row].tolist()) for row in np.argsort(cost, kind="stable"))


def _block_points(world: World, body: Body, stacks: list[list[Cell]], outdoors: bool) -> Iterator[Floats]:
    """The middle of the top of each solid block that has no full cube on it. Each stack of chunks runs downward."""
    view = storage_of(world).view()
    types = view.palette.types
    tops = np.array(
        [max([b[4] for b in t.boxes] + [v.y for f in t.triangles for v in f], default=np.nan) for t in types]
    )
    is_met = np.array([_meets(body, block) for block in types])
    is_solid = is_met & ~np.isnan(tops)
    is_cube = is_met & np.array([block.is_full_cube for block in types])
    is_wet = is_met & np.array([block.liquid is not None for block in types])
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
    turned_boxes = [np.zeros((0, 3, 3))]
    for solid in world.solids:
        if not solid.layer & body.mask:
            continue
        if solid.box is None:
            meshes.append(world_triangles(solid))
        elif np.abs(solid.rotation[1]).max() == 1:  # its top is level
            bounds = solid.bounds
            lids.append((bounds.center.x, bounds.max.y, bounds.center.z))
        else:
            turned_boxes.append(solid.box.to_triangles() @ solid.rotation.T + solid.position)
    fronts = _walkable_points(np.concatenate(meshes + turned_boxes), body, facing=1)
    backs = _walkable_points(np.concatenate(meshes), body, facing=-1)
    return np.concatenate([np.reshape(lids, (-1, 3)), fronts]), backs


def _walkable_points(triangles: Floats, body: Body, *, facing: int) -> Floats:
    """Over the gentle triangles that are wound to face up, for a `facing` of 1, or down, for -1."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    least = np.linalg.norm(normals, axis=1) * (math.cos(math.radians(body.max_slope)) - 1e-9)
    is_chosen = facing * normals[:, 1] > least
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
