"""Keeping the meshes of the chunks around the camera up to date."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxelcollide import Vec3
from voxelcollide.viewer._render.arrays import Array, Cell
from voxelcollide.viewer._render.blocks.look_table import LookTable
from voxelcollide.viewer._render.blocks.mesher import CHUNK, PADDED, ChunkMesh, continue_past_edge, mesh_cells
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.pose import LAND, DrawnPose
from voxelcollide.world import World

_AIR = np.zeros((CHUNK,) * 3, np.uint32)
_DIAGONAL = CHUNK * math.sqrt(3)
_HALF_EXTENTS = np.full(3, CHUNK / 2 + 1)  # shapes may reach one cell beyond their own
# For a neighbor at -1, 0 or 1 along an axis: the part of it that is needed, and where that goes in the padded chunk.
_TAKEN = {-1: slice(CHUNK - 1, CHUNK), 0: slice(0, CHUNK), 1: slice(0, 1)}
_PLACED = {-1: slice(0, 1), 0: slice(1, CHUNK + 1), 1: slice(CHUNK + 1, PADDED)}
_NEIGHBORHOOD = [
    (step, tuple(_TAKEN[s] for s in step), tuple(_PLACED[s] for s in step))
    for step in itertools.product((-1, 0, 1), repeat=3)
]
# One block touches up to eight chunks. They are rebuilt together, whatever the budget, or a hole would flash.
_ONE_EDIT = 8
# From a cell to the corners of all that its block can change: its neighbors' faces, which may reach a cell further.
_EDIT_REACH = np.array([[-2], [3]])


class DrawnGrid(NamedTuple):
    """The blocks of the land or of one ship, as a frame shows them."""

    terrain: Terrain
    pose: DrawnPose
    changes: dict[Cell, ChunkMesh | None]
    chunks: list[Cell]  # those in the picture, nearest first


class Terrain:
    """Decides which chunks of a world or of a ship to mesh, and which to forget. The caller keeps the meshes."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._look_table = LookTable(world)
        self._look_table.numbers_of(world.block_counts())
        self._world_revision = -1
        self._revisions: dict[Cell, int] = {}
        self._loaded: set[tuple[int, int]] = set()  # the columns of a streamed world
        self._cells: dict[Cell, Array] = {}  # as they were last read
        self._meshed: set[Cell] = set()
        self._stale: dict[Cell, Array] = {}  # with the corners of a box around what has changed
        self._keys: list[Cell] = []
        self._centers = np.zeros((0, 3))
        self._range_key: tuple[Cell, float] | None = None
        self._near: list[Cell] = []  # nearest first
        self._near_centers = self._centers
        self._waiting: list[Cell] = []  # nearest last

    @property
    def backlog(self) -> int:
        """How many chunks in range wait to be meshed."""
        return len(self._waiting) + len(self._stale)

    def grid(self, camera: Camera, budget: float, pose: DrawnPose) -> DrawnGrid:
        """`update` and `visible`, for blocks that are drawn in this pose."""
        changes = self.update(camera if pose is LAND else replace(camera, eye=pose.to_local(camera.eye)), budget)
        return DrawnGrid(self, pose, changes, self.visible(camera, pose))

    def update(self, camera: Camera, budget: float) -> dict[Cell, ChunkMesh | None]:
        """Mesh for about `budget` seconds: changed chunks, then new ones, nearest first. None means "forget it"."""
        deadline = time.perf_counter() + budget
        changes: dict[Cell, ChunkMesh | None] = dict.fromkeys([*self._mark_edited(), *self._update_range(camera)])
        stale = sorted(self._stale, key=lambda key: math.dist(_center(key), camera.eye))
        for count, key in enumerate(stale):
            if count >= _ONE_EDIT and time.perf_counter() > deadline:
                return changes
            changes[key] = self.mesh(key)._replace(edited=self._stale.pop(key))
        while self._waiting:
            key = self._waiting.pop()
            changes[key] = self.mesh(key)
            self._meshed.add(key)
            if time.perf_counter() > deadline:
                break
        return changes

    def visible(self, camera: Camera, pose: DrawnPose = LAND) -> list[Cell]:
        """The chunks in the picture, nearest first."""
        seen = camera.sees(pose.to_world(self._near_centers), np.abs(pose.rotation) @ _HALF_EXTENTS)
        return [self._near[row] for row in np.flatnonzero(seen).tolist()]

    def mesh(self, key: Cell) -> ChunkMesh:
        """Mesh one chunk, as the world was at the last `update`."""
        padded = np.zeros((PADDED,) * 3, np.uint32)
        x, y, z = key
        for (i, j, k), taken, placed in _NEIGHBORHOOD:
            if (neighbor := (x + i, y + j, z + k)) in self._revisions:
                padded[placed] = self._read(neighbor)[taken]
        corner = np.multiply(key, CHUNK)
        continue_past_edge(padded, self._world, corner)
        return mesh_cells(padded, self._look_table, corner)

    def _read(self, key: Cell) -> Array:
        if key not in self._cells:
            low = [CHUNK * index for index in key]
            ids, palette = self._world.get_blocks(low, [start + CHUNK - 1 for start in low])
            self._cells[key] = self._look_table.numbers_of(palette).take(ids)
        return self._cells[key]

    def _mark_edited(self) -> set[Cell]:
        """Mark the meshes that edits have made stale, and return those whose chunks are gone."""
        if self._world_revision == self._world.revision:
            return set()
        self._world_revision = self._world.revision
        before = self._revisions
        self._revisions = self._world.chunks()
        if self._world.streamed:
            self._keep_to_loaded()
        edited = {key for key, _ in before.items() ^ self._revisions.items()}
        gone = {key for key in edited if key not in self._revisions}
        for key in edited:
            old = self._cells.pop(key, None) if key in before else _AIR
            if old is not None and self._meshed and not self._meshed.isdisjoint(_around(key)):
                self._mark_stale(key, old != self._read(key))
        if gone or len(before) != len(self._revisions):
            self._keys = list(self._revisions)
            self._centers = (np.array(self._keys).reshape(-1, 3) + 0.5) * CHUNK
            self._range_key = None
        for key in gone:
            self._cells.pop(key, None)
        return self._forget(gone)

    def _keep_to_loaded(self) -> None:
        """Leave out the chunks of unloaded land, and mark those stale that an edge has come to or gone from."""
        before, self._loaded = self._loaded, {(i, k) for i, k in self._world.loaded_columns().tolist()}
        self._revisions = {key: revision for key, revision in self._revisions.items() if key[::2] in self._loaded}
        beside = {(i + x, k + z) for i, k in before ^ self._loaded for x in (-1, 0, 1) for z in (-1, 0, 1)}
        for key in self._meshed if beside else ():
            if key[::2] in beside:
                self._stale[key] = np.array([key, key]) * CHUNK + _EDIT_REACH + [[0], [CHUNK]]

    def _mark_stale(self, key: Cell, changed: Array) -> None:
        cells = np.argwhere(changed) + np.multiply(key, CHUNK)
        for touched in self._meshed.intersection(_touched(key, changed)):
            corners = np.concatenate([_bounds(cells) + _EDIT_REACH, self._stale.get(touched, cells[:0])])
            self._stale[touched] = _bounds(corners)

    def _update_range(self, camera: Camera) -> set[Cell]:
        """On entering another chunk, list those in range, and return the meshes that are now well beyond it."""
        x, y, z = (math.floor(value / CHUNK) for value in camera.eye)
        if self._range_key == ((x, y, z), camera.reach):
            return set()
        self._range_key = (x, y, z), camera.reach
        distances = np.linalg.norm(self._centers - _center((x, y, z)), axis=1)
        rows = np.flatnonzero(distances <= camera.reach + _DIAGONAL)
        rows = rows[np.argsort(distances[rows], kind="stable")]
        self._near = [self._keys[row] for row in rows.tolist()]
        self._near_centers = self._centers[rows]
        self._waiting = [key for key in reversed(self._near) if key not in self._meshed]
        far = self._cells.keys() - self._near
        far = {key for key in far if math.dist(key, (x, y, z)) * CHUNK > camera.reach + 3 * _DIAGONAL}
        for key in far:
            del self._cells[key]
        # An edit to a chunk whose cells are not kept goes unnoticed, so no mesh that depends on them may stay.
        return self._forget({neighbor for key in far for neighbor in _around(key)})

    def _forget(self, keys: set[Cell]) -> set[Cell]:
        dropped = keys & self._meshed
        self._meshed -= dropped
        for key in dropped:
            self._stale.pop(key, None)
        return dropped


def _center(key: Cell) -> Vec3:
    return (Vec3(*key) + Vec3(0.5, 0.5, 0.5)) * CHUNK


def _bounds(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _around(key: Cell) -> list[Cell]:
    x, y, z = key
    return [(x + i, y + j, z + k) for (i, j, k), _, _ in _NEIGHBORHOOD]


def _touched(key: Cell, changed: Array) -> Iterator[Cell]:
    """The chunks whose padding holds one of the changed cells."""
    x, y, z = key
    for (i, j, k), taken, _ in _NEIGHBORHOOD:
        if changed[taken].any():
            yield x - i, y - j, z - k
