"""Composing each frame from the game, as arrays that are ready to draw."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from voxelcollide import Vec3, raycast
from voxelcollide.viewer._play.building import blocks_of
from voxelcollide.viewer._play.inspector import Inspection, inspect
from voxelcollide.viewer._play.paths import PathOverlay
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import Array, Color, rgba
from voxelcollide.viewer._render.blocks.looks import outline_of
from voxelcollide.viewer._render.blocks.terrain import DrawnGrid, Terrain
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.hud import HUD_VERTEX, Overlay, PanelRow, dot_size, hud_vertices
from voxelcollide.viewer._render.limits import clipped, has_cell, moved_box
from voxelcollide.viewer._render.lines import Lines, box_edges, ribbons
from voxelcollide.viewer._render.models import INSTANCE, Batch, creature
from voxelcollide.viewer._render.pose import LAND
from voxelcollide.world import BlockType, World

# The time for meshing in each frame: these seconds, or this share of a slow frame if that is more.
_MESHING_SECONDS = 0.002
_MESHING_SHARE = 0.2
_SHIPS_KEPT = 64.0  # blocks beyond the view distance
_OUTLINE = rgba("101010d0")
_SHIRT = rgba("f08a3c")
_NOTHING = Inspection((), [], [])
_NO_HUD = np.zeros(0, HUD_VERTEX)


@dataclass(frozen=True, kw_only=True)
class Frame:
    size: tuple[int, int]
    camera: Camera
    seconds: float
    liquid: Color | None  # that the camera is in
    land: DrawnGrid
    ships: list[DrawnGrid]  # nearest first
    solids: list[Batch]
    figures: list[Batch]
    lines: Array
    marks: Array  # lines that are seen through everything
    hud: Array

    @property
    def grids(self) -> list[DrawnGrid]:
        return [*self.ships, self.land]


class FrameComposer:
    def __init__(self, play: Play) -> None:
        self.play = play
        self.terrain = Terrain(play.world)
        self._ships: dict[World, Terrain] = {}
        self._frame_seconds = 0.0
        self._inspection, self._inspected_tick = _NOTHING, -1
        self._paths = PathOverlay(play)
        self._walked = 0.0
        self._feet, self._seen_at = play.player.position, play.seconds

    def compose(
        self, size: tuple[int, int], last_frame_seconds: float, *, budget: float | None = None, pixel_ratio: int = 1
    ) -> Frame:
        """`budget` is the time to spend on meshing, if not the usual. The picture may be shrunk by `pixel_ratio`."""
        play = self.play
        camera = play.camera(size[0] / size[1])
        self._frame_seconds += (last_frame_seconds - self._frame_seconds) * (0.1 if self._frame_seconds else 1)
        usual_budget = max(_MESHING_SECONDS, _MESHING_SHARE * min(last_frame_seconds, 0.1))
        grids = self._grids(camera, usual_budget if budget is None else budget)
        if not play.shows_debug:
            self._inspection, self._inspected_tick = _NOTHING, -1
        elif self._inspected_tick != play.ticks:
            seen, backlog = sum(len(grid.chunks) for grid in grids), sum(grid.terrain.backlog for grid in grids)
            summary = f"{seen} seen, {backlog} to mesh"
            self._inspection, self._inspected_tick = inspect(play, self._frame_seconds, summary), play.ticks
        paths = self._paths.lines() if play.shows_debug and play.shows_paths else []
        own_lines = play.tick_draws.lines + play.frame_draws.lines
        figures = play.interpolator.entity_batches(
            camera, play.tick_fraction, hidden=play.riding.rider, bare_triggers=play.shows_debug
        )
        figures += play.debris.batches(camera.anchor, play.tick_fraction)
        return Frame(
            size=size,
            camera=camera,
            seconds=play.seconds,
            liquid=liquid_at(play.world, camera.eye),
            land=grids[-1],
            ships=grids[:-1],
            solids=play.interpolator.solid_batches(camera, play.tick_fraction),
            figures=figures + self._player_figure(camera),
            lines=ribbons(self._inspection.lines + paths + self._outline() + own_lines, camera),
            marks=ribbons(self._inspection.marks, camera),
            hud=_cached_hud(self._overlay(size, pixel_ratio)) if play.shows_hud else _NO_HUD,
        )

    def _grids(self, camera: Camera, budget: float) -> list[DrawnGrid]:
        """The ships in range, and then the land. They share the budget in that order."""
        deadline = time.perf_counter() + budget
        near = self.play.interpolator.ships_near(camera.eye, camera.reach + _SHIPS_KEPT)
        poses = {ship.solid.blocks: ship.pose(self.play.tick_fraction) for ship in near if ship.solid.blocks}
        self._ships = {blocks: self._ships.get(blocks) or Terrain(blocks) for blocks in poses}
        placed = *zip(self._ships.values(), poses.values(), strict=True), (self.terrain, LAND)
        return [terrain.grid(camera, deadline - time.perf_counter(), pose) for terrain, pose in placed]

    def _outline(self) -> list[Lines]:
        target = self.play.target
        if not (self.play.shows_hud and target and target.block and target.cell):
            return []
        block = blocks_of(self.play.world, target).block_type(target.block)
        edges = _edges_of(block) + np.array(block.offset_at(target.cell) + target.cell)
        return [Lines(self.play.interpolator.pose_of(target.solid, self.play.tick_fraction).to_world(edges), _OUTLINE)]

    def _player_figure(self, camera: Camera) -> list[Batch]:
        play, player = self.play, self.play.player
        if not play.is_third_person:
            return []
        feet = play.viewpoint.feet(play.tick_fraction)
        hides_crosshair = raycast(clipped(camera.eye), play.look, moved_box(player.aabb, feet - player.position))
        is_too_close = (camera.eye - play.eye).length() < 2 * player.profile.width
        if hides_crosshair or is_too_close:  # a wall has pushed the camera in
            return []
        x, _, z = feet - self._feet - player.ground_velocity * (play.seconds - self._seen_at) / play.tick_seconds
        self._walked += math.hypot(x, z)
        self._feet, self._seen_at = feet, play.seconds
        speed = math.hypot(player.velocity.x, player.velocity.z) / play.tick_length
        stride = 0.0 if play.riding.vehicle else math.sin(self._walked * 2.8) * min(speed * 10, 1)
        style = play.interpolator.style_of(play.options.player)
        model = style.model or creature(player.profile.width, round(player.aabb.max.y - player.position.y, 3))
        yaw = math.radians(camera.yaw) if style.yaw is None else style.yaw
        instance = feet - camera.anchor.tolist(), (yaw, stride, 1), style.tint(_SHIRT)
        return [Batch(model, np.array([instance], INSTANCE))]

    def _overlay(self, size: tuple[int, int], pixel_ratio: int) -> Overlay:
        play = self.play
        prompt = "Click to play" if play.awaits_start else "Click to use the mouse"
        return Overlay(
            *size,
            dot=dot_size(size[0] // pixel_ratio, size[1] // pixel_ratio) * pixel_ratio,
            hotbar=tuple(map(play.world.block_type, play.hotbar)) if play.options.bindings["place"] else (),
            slot=play.slot,
            notice=play.notice,
            prompt="" if play.controls.captured or play.options.screenshot else prompt,
            left_panel=self._inspection.rows,
            right_panel=tuple(PanelRow(*line) for line in play.help_lines()) if play.shows_help else (),
            widgets=(*play.tick_draws.widgets, *play.frame_draws.widgets),
        )


def liquid_at(world: World, point: Vec3) -> Color | None:
    """The color of the liquid that a point is in."""
    x, y, z = map(math.floor, point)
    cells = (x, y, z), (x, y + 1, z)
    block, above = (world.block_type(world.get_block(cell) if has_cell(cell) else "air") for cell in cells)
    if block.liquid is None or (point.y - y > block.liquid_height and above.liquid != block.liquid):
        return None
    return (world.block_type(block.liquid) if block.waterlogged else block).color


_cached_hud = lru_cache(maxsize=1)(hud_vertices)


@lru_cache(maxsize=64)
def _edges_of(block: BlockType) -> Array:
    return box_edges(outline_of(block))
