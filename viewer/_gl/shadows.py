"""Shadow mapping for the sun: one depth map for static geometry, and one for what moves, and for ships.

The static map is drawn whole only when the camera has left its middle. After an edit, only the rectangle of texels that
the edit covers is drawn again, under a scissor, from the chunks that reach into it. It starts as a copy from a third
map, of the static solids alone, so that an edit does not draw a large mesh again.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from voxelcollide.viewer._gl import shaders
from voxelcollide.viewer._gl.objects import Program, columns, create, texture
from voxelcollide.viewer._gl.stores import ChunkStore, ModelStore
from voxelcollide.viewer._play.composer import Frame
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.blocks.mesher import chunk_boxes
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.models import Batch, Model
from voxelcollide.viewer._render.pose import LAND, DrawnPose

_TEXELS = 2048
_DEPTH = 8  # how far the map reaches toward the sun and away from it, in radii
_STATIC_UNIT, _MOVING_UNIT, _SOLIDS_UNIT = 1, 2, 3
_ACROSS = shaders.SUN.cross((0, 1, 0)).normalized()
_AXES = np.array([_ACROSS, shaders.SUN.cross(_ACROSS), -shaders.SUN])
_REDRAW_INTERVAL = 0.25  # seconds between redraws while chunks are still arriving
_MOST_RECTANGLES = 16  # in one frame; more are drawn as one
_STRIDING_REACH = 1.5  # in radii of a model whose limbs swing
_WHOLE_MAP = np.array([[(0, 0), (_TEXELS, _TEXELS)]])


class _SunView:
    """The sun's orthographic projection. It keeps its first camera, so that every redraw rounds the same way."""

    def __init__(self, camera: Camera, radius: float) -> None:
        self.camera = camera
        self.texel = 2 * radius / _TEXELS
        self._radius = radius
        self._center = np.round(self._ahead_of(camera) / self.texel) * self.texel  # or every edge would shift

    def suits(self, camera: Camera) -> bool:
        return bool(np.abs(self._ahead_of(camera) - self._center).max() <= self._radius / 4)

    def matrix(self, anchor: Array) -> Any:
        """From coordinates relative to `anchor` to the map's clip space."""
        scale = 1 / (self._radius * np.array([1, 1, _DEPTH]))
        matrix = np.eye(4)
        matrix[:3, :3] = _AXES * scale[:, None]
        matrix[:3, 3] = (_AXES @ anchor - self._center) * scale
        return columns(matrix)

    def rectangles(self, boxes: ArrayLike) -> Array:
        """The texels that each box covers, as two corners. The rectangle of a box beside the map has no area."""
        lows, highs = np.reshape(boxes, (-1, 2, 3)).transpose(1, 0, 2)
        centers = ((lows + highs) / 2 @ _AXES[:2].T - self._center[:2]) / self.texel + _TEXELS / 2
        reaches = (highs - lows) / 2 @ np.abs(_AXES[:2].T) / self.texel + 1
        corners: Array = np.stack([np.floor(centers - reaches), np.ceil(centers + reaches)], axis=1)
        return corners.clip(0, _TEXELS).astype(np.intp)

    def _ahead_of(self, camera: Camera) -> Array:
        place: Array = _AXES @ (camera.eye + camera.axes[2] * self._radius / 3)
        return place


class Shadows:
    def __init__(self, play: Play, chunks: ChunkStore, models: ModelStore) -> None:
        self._play = play
        self._chunks = chunks
        self._models = models
        self._chunk_program = Program(*shaders.CHUNK_SHADOW)
        self._figure_program = Program(*shaders.FIGURE_SHADOW)
        self._static = _depth_map(_STATIC_UNIT)
        self._moving = _depth_map(_MOVING_UNIT)
        self._solids = _depth_map(_SOLIDS_UNIT)
        self._view: _SunView | None = None
        self._solid_boxes: dict[Model, Array] = {}  # of the static solids, each of which has a model of its own
        self._static_revision = -1
        self._outdated: list[Array] = []  # boxes whose shadows have yet to be redrawn
        self._drawn_at = 0.0
        self._last_moving: Array | None = _WHOLE_MAP[0]

    def update(
        self, frame: Frame, changed: list[Array], ships: list[tuple[ChunkStore, DrawnPose]], is_loading: bool
    ) -> dict[str, Any]:
        """Bring the maps up to date with the boxes that have changed, and return the uniforms that read them."""
        camera = frame.camera
        gl.glViewport(0, 0, _TEXELS, _TEXELS)
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1.5, 2.0)
        if self._view is None or not self._view.suits(camera):
            self._view = _SunView(camera, max(56.0, self._play.options.view_distance * 0.4))
            self._solid_boxes = {}
            _clear(self._solids)
            self._follow_solids(self._view)
            self._draw_static(self._view, _WHOLE_MAP, frame.seconds)
        else:
            self._outdated += changed
            if self._static_revision != self._play.interpolator.static_revision:
                self._follow_solids(self._view)
            if self._outdated and (not is_loading or frame.seconds > self._drawn_at + _REDRAW_INTERVAL):
                self._draw_static(self._view, self._view.rectangles(self._outdated), frame.seconds)
        self._draw_moving(self._view, frame, ships)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        return {
            "sun_view": self._view.matrix(camera.anchor),
            "shadow_texel": self._view.texel,
            "static_shadows": _STATIC_UNIT,
            "moving_shadows": _MOVING_UNIT,
        }

    def _follow_solids(self, view: _SunView) -> None:
        """Redraw the solids' own map where static solids have come, gone or begun to move."""
        interpolator = self._play.interpolator
        self._static_revision = interpolator.static_revision
        batches = interpolator.shadow_casters(view.camera, 1, moving=False)
        before = self._solid_boxes
        self._solid_boxes = {b.model: before[b.model] if b.model in before else _box(b, view.camera) for b in batches}
        known = before | self._solid_boxes
        changed = [known[model] for model in before.keys() ^ self._solid_boxes.keys()]
        self._outdated += changed
        covered = view.rectangles(list(self._solid_boxes.values()))
        self._figure_program.use(view=view.matrix(view.camera.anchor))
        for rectangle in _cheapest_cover(view.rectangles(changed), covered):
            with _scissor(rectangle):
                _clear(self._solids)
                self._models.draw(self._figure_program, [batches[row] for row in _overlapping(covered, rectangle)])

    def _draw_static(self, view: _SunView, rectangles: Array, seconds: float) -> None:
        self._outdated = []
        self._drawn_at = seconds
        keys = list(self._chunks.chunks)
        covered = view.rectangles(chunk_boxes(keys))
        self._chunk_program.use(view=view.matrix(view.camera.anchor))
        for rectangle in _cheapest_cover(rectangles, covered):
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._static)
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._solids)
            (x0, y0), (x1, y1) = rectangle.tolist()
            gl.glBlitFramebuffer(x0, y0, x1, y1, x0, y0, x1, y1, gl.GL_DEPTH_BUFFER_BIT, gl.GL_NEAREST)
            with _scissor(rectangle):
                chunks = [keys[row] for row in _overlapping(covered, rectangle)]
                self._chunks.draw(self._chunk_program, chunks, view.camera.anchor, LAND)

    def _draw_moving(self, view: _SunView, frame: Frame, ships: list[tuple[ChunkStore, DrawnPose]]) -> None:
        """Only what the last frame drew is cleared: in software, clearing the whole map takes a tenth of a frame."""
        camera = frame.camera
        batches = frame.figures + self._play.interpolator.shadow_casters(camera, self._play.tick_fraction, moving=True)
        if self._last_moving is not None:
            is_large = (self._last_moving[1] - self._last_moving[0]).prod() > _TEXELS**2 / 2
            with _scissor(_WHOLE_MAP[0] if is_large else self._last_moving):
                _clear(self._moving)
        boxes = [_box(batch, camera) for batch in batches if len(batch.instances)]
        drawn = [view.rectangles(boxes)]
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._moving)
        self._figure_program.use(view=view.matrix(camera.anchor))
        self._models.draw(self._figure_program, batches)
        for store, pose in ships:
            keys = list(store.chunks)
            covered = view.rectangles(pose.around(chunk_boxes(keys)))
            rows = _overlapping(covered, _WHOLE_MAP[0])
            drawn.append(covered[rows])
            self._chunk_program.use(view=view.matrix(camera.anchor))
            store.draw(self._chunk_program, [keys[row] for row in rows], camera.anchor, pose)
        self._last_moving = _union(np.concatenate(drawn)) if any(map(len, drawn)) else None


def _box(batch: Batch, camera: Camera) -> Array:
    """The corners of a box in the world that holds every instance, however it is turned."""
    offsets, poses = batch.instances["offset"], batch.instances["pose"]
    reach = batch.model.radius * poses[:, 2].max() * (_STRIDING_REACH if poses[:, 1].any() else 1)
    box: Array = np.array([offsets.min(axis=0) - reach, offsets.max(axis=0) + reach]) + camera.anchor
    return box


def _cheapest_cover(rectangles: Array, covered: Array) -> list[Array]:
    """What to redraw: the rectangles that have any area, or their union if that meets fewer casters in `covered`."""
    distinct = np.unique(rectangles[_overlapping(rectangles, _WHOLE_MAP[0])], axis=0)
    if len(distinct) < 2:
        return list(distinct)
    union = _union(distinct)
    if len(distinct) > _MOST_RECTANGLES:
        return [union]
    return min([union], list(distinct), key=lambda cover: sum(len(_overlapping(covered, r)) for r in cover))


def _union(rectangles: Array) -> Array:
    return np.array([rectangles[:, 0].min(axis=0), rectangles[:, 1].max(axis=0)])


def _overlapping(rectangles: Array, other: Array) -> list[int]:
    overlaps = np.maximum(rectangles[:, 0], other[0]) < np.minimum(rectangles[:, 1], other[1])
    rows: list[int] = np.flatnonzero(overlaps.all(axis=1)).tolist()
    return rows


@contextmanager
def _scissor(rectangle: Array) -> Iterator[None]:
    gl.glScissor(*rectangle[0].tolist(), *(rectangle[1] - rectangle[0]).tolist())
    gl.glEnable(gl.GL_SCISSOR_TEST)
    yield
    gl.glDisable(gl.GL_SCISSOR_TEST)


def _depth_map(unit: int) -> int:
    """A framebuffer whose depth is a texture on `unit`."""
    settings = {
        gl.GL_TEXTURE_MIN_FILTER: gl.GL_LINEAR,
        gl.GL_TEXTURE_MAG_FILTER: gl.GL_LINEAR,
        gl.GL_TEXTURE_COMPARE_MODE: gl.GL_COMPARE_REF_TO_TEXTURE,
    }
    depths = texture(unit, gl.GL_TEXTURE_2D, settings)
    gl.glTexImage2D(
        gl.GL_TEXTURE_2D, 0, gl.GL_DEPTH_COMPONENT16, _TEXELS, _TEXELS, 0, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, None
    )
    framebuffer = create(gl.glGenFramebuffers)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, gl.GL_TEXTURE_2D, depths, 0)
    gl.glDrawBuffer(gl.GL_NONE)
    gl.glReadBuffer(gl.GL_NONE)
    return framebuffer


def _clear(framebuffer: int) -> None:
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
