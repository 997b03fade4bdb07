"""The sun's shadows: one map for what stands still, which is seldom redrawn, and one for what moves."""

from __future__ import annotations

from typing import Any

import numpy as np
from pyglet import gl

from voxelcollide.viewer._gl import shaders
from voxelcollide.viewer._gl.objects import Program, columns, create, texture
from voxelcollide.viewer._gl.stores import ChunkStore, ModelStore
from voxelcollide.viewer._play.director import Frame
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import Array, Cell
from voxelcollide.viewer._render.blocks.mesher import CHUNK

_TEXELS = 2048
_DEPTH = 8  # how far the map reaches toward the sun and away from it, in radii
_STILL_UNIT, _MOVING_UNIT = 1, 2
_ACROSS = shaders.SUN.cross((0, 1, 0)).normalized()
_AXES = np.array([_ACROSS, shaders.SUN.cross(_ACROSS), -shaders.SUN])
_PATIENCE = 0.25  # seconds between redraws while chunks are still arriving


class Shadows:
    def __init__(self, play: Play, chunks: ChunkStore, models: ModelStore) -> None:
        self._play, self._chunks, self._models = play, chunks, models
        self._radius = max(56.0, play.options.view_distance * 0.4)
        self._scale = 1 / (self._radius * np.array([1, 1, _DEPTH]))
        self._chunk_program, self._figure_program = Program(*shaders.CHUNK_SHADOW), Program(*shaders.FIGURE_SHADOW)
        self._still, self._moving = _depth_map(_STILL_UNIT), _depth_map(_MOVING_UNIT)
        self._center = np.full(3, np.inf)  # along `_AXES`
        self._scenery_revision, self._drawn_at = -1, 0.0
        self._is_outdated, self._has_moving = False, True

    def update(self, frame: Frame, changed: list[Cell], is_loading: bool) -> dict[str, Any]:
        """Bring the maps up to date, and return the uniforms with which to read them."""
        camera, cast, texel = frame.camera, self._play.cast, 2 * self._radius / _TEXELS
        wanted = _AXES @ (camera.eye + camera.axes[2] * self._radius / 3)
        has_strayed = np.abs(wanted - self._center).max() > self._radius / 4
        if has_strayed:
            self._center = np.round(wanted / texel) * texel  # whole texels, or every edge would shift
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = (
            _AXES * self._scale[:, None],
            (_AXES @ camera.anchor - self._center) * self._scale,
        )
        view = columns(matrix)

        self._is_outdated |= bool(self._covered(changed)) or self._scenery_revision != cast.scenery_revision
        gl.glViewport(0, 0, _TEXELS, _TEXELS)
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1.5, 2.0)
        if has_strayed or (self._is_outdated and (not is_loading or frame.seconds > self._drawn_at + _PATIENCE)):
            self._is_outdated, self._scenery_revision, self._drawn_at = False, cast.scenery_revision, frame.seconds
            _clear(self._still)
            self._chunk_program.use(view=view)
            self._chunks.draw(self._chunk_program, self._covered(list(self._chunks.chunks)), camera.anchor)
            self._figure_program.use(view=view)
            self._models.draw(self._figure_program, cast.shadow_casters(camera, 1, moving=False))
        moving = frame.figures + cast.shadow_casters(camera, self._play.share, moving=True)
        if moving or self._has_moving:
            self._has_moving = bool(moving)
            _clear(self._moving)
            self._figure_program.use(view=view)
            self._models.draw(self._figure_program, moving)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        return {"sun_view": view, "shadow_texel": texel, "still_shadows": _STILL_UNIT, "moving_shadows": _MOVING_UNIT}

    def _covered(self, keys: list[Cell]) -> list[Cell]:
        if not keys:
            return []
        centers: Array = (np.array(keys) + 0.5) * CHUNK @ _AXES.T - self._center
        is_covered = np.abs(centers[:, :2]).max(axis=1) < self._radius + CHUNK
        return [key for key, covered in zip(keys, is_covered.tolist(), strict=True) if covered]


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
