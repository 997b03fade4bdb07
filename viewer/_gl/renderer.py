"""Drawing a frame, pass by pass."""

from __future__ import annotations

from typing import Any

import numpy as np
from pyglet import gl

from voxelcollide.viewer._gl import shaders
from voxelcollide.viewer._gl.objects import Program, Vertices, columns, create, texture
from voxelcollide.viewer._gl.shadows import Shadows
from voxelcollide.viewer._gl.stores import ChunkStore, ModelStore
from voxelcollide.viewer._play.composer import Frame, FrameComposer
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.blocks.textures import SIZE, atlas
from voxelcollide.viewer._render.hud import HUD_VERTEX
from voxelcollide.viewer._render.lines import LINE_VERTEX
from voxelcollide.viewer._render.models import see_through

_WATER_DENSITY = 0.05
_OPAQUE_DENSITY = 0.9


class Renderer:
    """It belongs to the context that is current when it is made."""

    def __init__(self, composer: FrameComposer, *, shadows: bool = True) -> None:
        self._terrain = composer.terrain
        self._chunks = {self._terrain: ChunkStore()}
        self._models = ModelStore()
        self._shadows = Shadows(composer.play, self._chunks[self._terrain], self._models) if shadows else None
        sources = shaders.lit_programs(shadows=shadows)
        self._chunk, self._translucent_chunk, self._figure = (Program(*source) for source in sources)
        self._sky = Program(*shaders.SKY)
        self._line = Program(*shaders.LINE)
        self._hud = Program(*shaders.HUD)
        self._line_vertices = Vertices(LINE_VERTEX)
        self._hud_vertices = Vertices(HUD_VERTEX)
        self._no_vertices = create(gl.glGenVertexArrays)
        _upload_tiles()
        gl.glDepthFunc(gl.GL_LEQUAL)
        gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)

    def draw(self, frame: Frame, framebuffer: int = 0) -> None:
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthMask(True)
        gl.glDisable(gl.GL_BLEND)
        changed = self._store_chunks(frame)
        uniforms = _uniforms(frame)
        if self._shadows:
            ships = [(self._chunks[ship.terrain], ship.pose) for ship in frame.ships]
            uniforms |= self._shadows.update(frame, changed, ships, is_loading=self._terrain.backlog > 0)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glViewport(0, 0, *frame.size)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        self._draw_opaque(frame, uniforms)
        gl.glDepthMask(False)
        gl.glEnable(gl.GL_BLEND)
        self._draw_translucent(frame, uniforms)
        self._draw_overlays(frame, uniforms)

    def _store_chunks(self, frame: Frame) -> list[Array]:
        """Returns boxes around what has changed of the land."""
        before = self._chunks
        self._chunks = {grid.terrain: before.get(grid.terrain) or ChunkStore() for grid in frame.grids}
        for gone in before.keys() - self._chunks.keys():
            before[gone].delete()
        for ship in frame.ships:
            self._chunks[ship.terrain].apply(ship.changes)
        return self._chunks[self._terrain].apply(frame.land.changes)

    def _draw_opaque(self, frame: Frame, uniforms: dict[str, Any]) -> None:
        """Near things first and the sky last, so that few pixels are shaded twice."""
        self._figure.use(**uniforms, blends=False)
        self._models.draw(self._figure, frame.figures + frame.solids)
        gl.glEnable(gl.GL_CULL_FACE)
        self._chunk.use(**uniforms)
        for terrain, pose, _, chunks in frame.grids:
            self._chunks[terrain].draw(self._chunk, chunks, frame.camera.anchor, pose)
        gl.glDisable(gl.GL_CULL_FACE)
        self._sky.use(**uniforms)
        gl.glBindVertexArray(self._no_vertices)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)

    def _draw_translucent(self, frame: Frame, uniforms: dict[str, Any]) -> None:
        """Back to front, with a depth offset: a waterlogged block's faces coincide with its water's."""
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(0.5, 2.0)
        gl.glEnable(gl.GL_CULL_FACE)
        self._translucent_chunk.use(**uniforms)
        for terrain, pose, _, chunks in reversed(frame.grids):
            store = self._chunks[terrain]
            store.draw(self._translucent_chunk, reversed(chunks), frame.camera.anchor, pose, translucent=True)
        gl.glDisable(gl.GL_CULL_FACE)
        if batches := see_through(frame.figures + frame.solids, uniforms["eye"]):
            self._figure.use(**uniforms, blends=True)
            self._models.draw(self._figure, batches)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)

    def _draw_overlays(self, frame: Frame, uniforms: dict[str, Any]) -> None:
        self._line.use(**uniforms)
        self._line_vertices.stream(frame.lines)
        gl.glDisable(gl.GL_DEPTH_TEST)
        self._line_vertices.stream(frame.marks)
        self._hud.use(**uniforms)
        self._hud_vertices.stream(frame.hud)


def _uniforms(frame: Frame) -> dict[str, Any]:
    camera = frame.camera
    liquid = [0.0] * 4
    if frame.liquid:
        liquid = [channel / 255 * 0.75 for channel in frame.liquid[:3]]
        liquid.append(_WATER_DENSITY if frame.liquid[3] < 255 else _OPAQUE_DENSITY)
    return {
        "view": columns(camera.matrix()),
        "rays": columns(camera.axes.T * (*camera.slopes, 1)),
        "eye": camera.eye - camera.anchor.tolist(),
        "reach": camera.reach,
        "seconds": frame.seconds,
        "liquid": liquid,
        "size": frame.size,
    }


def _upload_tiles() -> None:
    target = gl.GL_TEXTURE_2D_ARRAY
    tiles = np.ascontiguousarray(atlas())
    texture(0, target, {gl.GL_TEXTURE_MIN_FILTER: gl.GL_NEAREST_MIPMAP_LINEAR, gl.GL_TEXTURE_MAG_FILTER: gl.GL_NEAREST})
    gl.glTexImage3D(
        target, 0, gl.GL_RGBA8, SIZE, SIZE, len(tiles), 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, tiles.ctypes.data
    )
    gl.glGenerateMipmap(target)
