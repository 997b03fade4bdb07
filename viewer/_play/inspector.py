"""The collision overlay: what the library sees around the player, and what it answers."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from voxelcollide import AABB, TriangleMesh, Vec3, per_axis_collision_aabb_triangle, swept_collision_aabb_triangle
from voxelcollide._support.checks import MAX_CELL
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import Array, rgba
from voxelcollide.viewer._render.hud import GRAY, PanelRow
from voxelcollide.viewer._render.limits import clipped, clipped_box
from voxelcollide.viewer._render.lines import Lines, arrow, box_edges
from voxelcollide.viewer._render.pose import DrawnPose
from voxelcollide.world import Body, Move, Solid, World, look_direction
from voxelcollide.world._blocks.states import base_name

PROBE_SIZE = 0.4
PROBE_LENGTH = 5.0
_PER_AXIS = rgba("ff9440")
_SWEPT = rgba("4de1ff")
_CONTACT = rgba("ff5c8a")
_BLOCKS = rgba("ffffff70")
_ENTITIES = rgba("ffe14d")
_PLAYER = rgba("7dff7a")
_UNIT_CUBE = AABB((0, 0, 0), (1, 1, 1))
_FLAGS = ("sprinting", "swimming", "gliding", "flying", "climbing", "in_water", "hit_wall")
_NEARBY = 2.0
_MARGIN = 1e-6  # for rounding
_RESTING = 1e-3  # blocks in a tick
_MOST_LINES = 600  # of each kind


class Sweeps(NamedTuple):
    per_axis: Vec3
    swept: Vec3


class Inspection(NamedTuple):
    rows: tuple[PanelRow, ...]
    lines: list[Lines]  # hidden by what is in front of them
    marks: list[Lines]  # seen through everything


def inspect(play: Play, frame_seconds: float, chunks: str) -> Inspection:
    player = play.player
    motion = play.look * PROBE_LENGTH
    probe = clipped_box(play.eye, play.eye, PROBE_SIZE / 2)
    move = _next_move(play)
    sweeps = sweep_both_ways(play, probe, motion)
    flags = [name for name in _FLAGS if getattr(player, name)]
    slope = math.degrees(math.acos(min(move.ground_normal.y, 1)))
    # A player that has just been put on the ground learns of it only in its second tick.
    is_grounded = move.on_ground and (player.on_ground or abs(move.motion.y) < _RESTING)
    target = play.target
    rows = (
        PanelRow("frame", f"{frame_seconds * 1000:.1f} ms, tick {play.tick_cost * 1000:.2f} ms"),
        PanelRow("chunks", chunks),
        PanelRow("position", _numbers(player.position)),
        PanelRow("velocity", _numbers(player.velocity)),
        PanelRow("yaw, pitch", f"{play.controls.yaw:8.1f}{play.controls.pitch:8.1f}"),
        PanelRow("ground state", f"on_ground, slope {slope:.0f}" if is_grounded else "in the air"),
        PanelRow("state", " ".join([player.pose, *flags]), _PLAYER),
        PanelRow("target", (target.block or "a solid")[:24] if target else "nothing"),
        PanelRow(""),
        PanelRow("Contact normals of the next move", color=GRAY),
        *(PanelRow(base_name(c.block or "solid")[:12], _numbers(c.normal), _CONTACT) for c in move.contacts[:3]),
        *[PanelRow("")] * max(4 - len(move.contacts), 1),
        PanelRow("A small box, swept where you look", color=GRAY),
        PanelRow("motion", _numbers(motion)),
        PanelRow("per axis", _numbers(sweeps.per_axis), _PER_AXIS),
        PanelRow("true swept", _numbers(sweeps.swept), _SWEPT),
    )
    marks = [Lines(arrow(contact.point, contact.normal * 0.7), _CONTACT, 3) for contact in move.contacts]
    for result, color, width in (sweeps.per_axis, _PER_AXIS, 4), (sweeps.swept, _SWEPT, 2):
        if result.length() > PROBE_SIZE:  # any nearer, the box would surround the eye
            marks.append(Lines(box_edges([probe.min + result, probe.max + result]), color, width))
    return Inspection(rows, _collision_shapes(play), marks)


def sweep_both_ways(play: Play, box: AABB, motion: Vec3) -> Sweeps:
    """AnvilLib's two sweeps, against the triangles of every block and solid on the way."""
    region = clipped_box(box.min + np.minimum(motion, 0), box.max + np.maximum(motion, 0))
    obstacles: list[tuple[Array | TriangleMesh, Vec3]] = [(_block_triangles(play.world, region), Vec3(0, 0, 0))]
    for solid in play.interpolator.solids_near(region):
        if solid.mesh is not None and np.array_equal(solid.rotation, np.eye(3)):
            obstacles.append((solid.mesh, solid.position))
        else:
            obstacles.append((_triangles_near(solid, region), Vec3(0, 0, 0)))
    per_axis, swept = (
        [query(clipped(box.min - origin), clipped(box.max - origin), motion, surface) for surface, origin in obstacles]
        for query in (per_axis_collision_aabb_triangle, swept_collision_aabb_triangle)
    )
    return Sweeps(Vec3(*(min(axis, key=abs) for axis in zip(*per_axis, strict=True))), min(swept, key=Vec3.length))


def block_shapes(world: World, region: AABB) -> tuple[Array, Array]:
    """The (N, 2, 3) collision boxes and (M, 3, 3) triangles of the blocks that may reach into a region."""
    low, high = np.clip([np.floor(region.min) - 1, np.floor(region.max) + 1], -MAX_CELL, MAX_CELL - 1)
    ids, palette = world.get_blocks(low, high)
    boxes = [np.zeros((0, 2, 3))]
    triangles = [np.zeros((0, 3, 3))]
    for index, name in enumerate(palette):
        if (block := world.block_type(name)).is_solid:
            corners = np.argwhere(ids == index) + low
            if block.max_offset:
                corners += np.reshape([block.offset_at(cell) for cell in corners], (-1, 3))
            cells = corners[:, None, None]
            boxes.append((cells + np.reshape(block.boxes, (-1, 2, 3))).reshape(-1, 2, 3))
            triangles.append((cells + np.reshape(block.triangles, (-1, 3, 3))).reshape(-1, 3, 3))
    return np.concatenate(boxes), np.concatenate(triangles)


def _block_triangles(world: World, region: AABB) -> Array:
    boxes, triangles = block_shapes(world, region)
    cubes = boxes[:, None, None, 0] + (boxes[:, 1] - boxes[:, 0])[:, None, None] * _UNIT_CUBE.to_triangles()
    return np.concatenate([cubes.reshape(-1, 3, 3), triangles])


def _block_edges(world: World, body: AABB) -> tuple[Array, Array]:
    """The edges of the boxes around a body, nearest first, and the triangles."""
    boxes, triangles = block_shapes(world, _grown(body, _NEARBY - 1))
    nearest = boxes[np.argsort(np.abs(boxes.mean(axis=1) - body.center).sum(axis=1))]
    return box_edges(nearest)[: 2 * _MOST_LINES], triangles


def _next_move(play: Play) -> Move:
    """Predict the next move. The velocity has no part into a wall, so the keys' direction is added to show it."""
    player = play.player
    keys = play.keys
    wish = look_direction(keys.yaw, 0) * keys.forward + look_direction(keys.yaw - 90, 0) * keys.left
    height = player.aabb.max.y - player.position.y
    profile = player.profile
    body = Body(
        width=profile.width,
        height=height,
        step_height=profile.step_height,
        max_slope=profile.max_slope,
        mask=profile.mask,
    )
    ground = player.ground_solid
    ride = play.interpolator.tracked(ground).next_ride(player.position) if ground and not ground.entity else (0, 0, 0)
    return play.world.move(body, clipped(player.position + ride), player.velocity + wish * 0.05 * play.tick_length)


def _collision_shapes(play: Play) -> list[Lines]:
    body = play.player.aabb
    region = _grown(body, _NEARBY)
    land, triangles = _block_edges(play.world, body)
    edges = [land]
    for solid in play.interpolator.solids_near(region):
        if solid.box is not None:
            edges.append(_placed(solid, box_edges([solid.box.min, solid.box.max])))
        elif solid.blocks is not None:
            own_edges, own_triangles = _block_edges(solid.blocks, _own_region(solid, body))
            edges.append(_placed(solid, own_edges))
            triangles = np.concatenate([triangles, _placed(solid, own_triangles)])
        else:
            triangles = np.concatenate([triangles, _triangles_near(solid, region)])
    edges.append(triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2, 3)[:_MOST_LINES])
    others = play.entities.overlapping(_grown(body, 24), exclude=play.options.player)[: _MOST_LINES // 12]
    return [
        Lines(np.concatenate(edges), _BLOCKS, 1.2),
        Lines(box_edges(np.stack(play.entities.get_bounds(others), axis=1)), _ENTITIES),
        Lines(box_edges([body.min, body.max] if play.is_third_person else []), _PLAYER),
    ]


def _triangles_near(solid: Solid, region: AABB) -> Array:
    """In world coordinates, the triangles that may meet a region. They are chosen in the solid's own coordinates."""
    own = _own_region(solid, region)
    if solid.blocks is not None:
        triangles = _block_triangles(solid.blocks, own)
    else:
        triangles = solid.mesh.triangles if solid.mesh is not None else (solid.box or region).to_triangles()
    for axis in 0, 2, 1:
        a, b, c = triangles[:, :, axis].T
        low, high = own.min[axis], own.max[axis]
        triangles = triangles[((a <= high) | (b <= high) | (c <= high)) & ((a >= low) | (b >= low) | (c >= low))]
    return _placed(solid, triangles)


def _own_region(solid: Solid, region: AABB) -> AABB:
    center = solid.to_local(region.center)
    reach = np.array(region.half_extents) @ np.abs(solid.rotation) + _MARGIN
    return clipped_box(center - reach, center + reach)


def _placed(solid: Solid, points: Array) -> Array:
    return DrawnPose(solid.position, solid.rotation).to_world(points)


def _grown(box: AABB, margin: float) -> AABB:
    return clipped_box(box.min, box.max, margin)


def _numbers(vector: Vec3) -> str:
    return "".join(f" {value:z7.2f}" for value in vector)
